"""The arithmetic of how features and scores go with an outcome."""
