"""Checks that programs built on the published MEADOWS 0.1.0 packages work with this server: `python -m interop`."""
