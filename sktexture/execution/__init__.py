"""How the work on images runs: workers, the cache, and the settings of a run."""
