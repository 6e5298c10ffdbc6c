import threading

import pytest

from tests.llm.standin import StandIn


@pytest.fixture
def endpoint(monkeypatch):
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("MEADOWS_LLM_URL", server.url)
        monkeypatch.setenv("MEADOWS_LLM_MODEL", "tiny")
        yield server
        server.ended.set()
        server.shutdown()
