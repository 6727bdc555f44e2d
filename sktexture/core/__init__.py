"""What every estimator is built on: the template, reading X, the cache and parallel work."""
