"""Array functions that know no scikit-learn."""
