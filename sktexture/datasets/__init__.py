"""Loading a user's study, and the sample data of the demo."""
