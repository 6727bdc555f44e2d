"""Scorers, and the intervals of metrics."""
