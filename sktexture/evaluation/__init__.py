"""Cross-validation: folds, fitting, intervals and controls."""
