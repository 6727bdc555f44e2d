"""What every step is built on: the base classes, their tags, reading X, and walking a model."""
