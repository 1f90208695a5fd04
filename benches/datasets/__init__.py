"""Makes the benchmark sets, and rebuilds their data from public repositories. See docs/datasets.md."""
