"""Convolution, interpolation and filling."""
