"""The load generator. It checks everything that it counts."""
