"""Plots of images and of results."""
