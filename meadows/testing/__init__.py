"""Testing bots against a real hub. With pytest, ask for the `hub` fixture."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from meadows.testing.hub import Hub

__all__ = ["Hub"]


def __getattr__(name: str) -> Any:
    # Lazy, because pytest imports this package for its plugin in every run.
    if name != "Hub":
        raise AttributeError(name)
    from meadows.testing.hub import Hub

    return Hub
