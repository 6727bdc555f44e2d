"""Files in, files out: what each command does."""
