"""The running hub: wiring, transports and settings."""
