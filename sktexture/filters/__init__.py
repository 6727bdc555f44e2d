"""Convolutional filters as image steps, as IBSI 2 defines them."""
