"""Dividing cases into folds, and fitting a model on one."""
