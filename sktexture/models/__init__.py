"""The table of a case's features, and the estimators that predict from it."""
