"""Selectors: steps that keep some columns of a table."""
