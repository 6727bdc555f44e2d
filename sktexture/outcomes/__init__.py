"""What is predicted. Each kind of outcome owns its checks, strata, scores and metrics."""
