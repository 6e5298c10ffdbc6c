import json
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from meadows.cli import app
from meadows.protocol import Refusal
from tests.audit.sample import write_sample


@pytest.fixture
def directory(tmp_path):
    """Where the `site` fixture's hub looks, too."""
    return write_sample(tmp_path / "messages")


@pytest.fixture
def log(tmp_path):
    """Runs `meadows log ...` in this process."""

    def run(*arguments, directory=tmp_path / "messages"):
        result = CliRunner().invoke(app, ["log", *arguments], env={"MEADOWS_MESSAGES_DIR": str(directory)})
        if isinstance(result.exception, Refusal):
            return SimpleNamespace(code=1, out="", err=result.exception.error, rows=[])
        assert isinstance(result.exception, SystemExit | None), result.exception
        rows = [json.loads(line) for line in result.stdout.split("\n")[:-1]] if "--json" in arguments else None
        return SimpleNamespace(code=result.exit_code, out=result.stdout, err=result.stderr, rows=rows)

    return run
