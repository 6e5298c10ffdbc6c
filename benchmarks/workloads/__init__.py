"""Each workload takes a trial and returns its figures. `benchmarks.catalogue` lists them."""
