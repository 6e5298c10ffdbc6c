"""Programs that workloads start."""
