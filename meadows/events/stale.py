"""The one failure that the hub mends by itself."""


class Stale(OSError):
    """What the hub holds about its files is no longer true, and must be read again."""
