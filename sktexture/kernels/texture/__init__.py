"""Grey levels, and the statistics and matrices made of them."""
