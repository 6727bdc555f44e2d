"""Steps on a table of features: selection, harmonization, scores and weights."""
