"""One module per family of features, named by the prefix of its tags in the catalogue."""
