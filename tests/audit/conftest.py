import pytest

from tests.audit.sample import write_sample


@pytest.fixture
def directory(tmp_path):
    """Where the `site` fixture's hub looks, too."""
    return write_sample(tmp_path / "messages")
