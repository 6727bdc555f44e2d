"""Extractors: steps that turn each image into a row of features."""
