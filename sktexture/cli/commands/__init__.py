"""A module per command, so that each imports only what it needs. `run` returns the exit status."""
