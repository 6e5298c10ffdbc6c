"""The `hub` fixture. pytest loads this in every run, so the rest is imported only when a test asks for it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from meadows.testing import Hub


@pytest.fixture
def hub(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Hub]:
    """A real MEADOWS hub in this process, with empty logs."""
    from meadows.testing import Hub

    with Hub(tmp_path_factory.mktemp("hub")) as running:
        yield running
