"""Evaluating models against controls, the results, and the tables made from a result."""
