"""The model file: saving a fitted model, and loading it without running code from the file."""
