"""The HTML report and the tables beside it."""
