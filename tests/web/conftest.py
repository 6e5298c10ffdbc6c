"""One browser serves every test, so these fixtures and the tests that use them share one event loop."""

import os

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from meadows.web.bundling import ensure_bundle
from tests.support.hubs import HubProcess, LocalHub
from tests.support.pushes import recording
from tests.support.wire import PATIENCE_SECONDS
from tests.web.browsers import NO_CHROMIUM, find_chromium, launch
from tests.web.visits import MODERATOR, Visit


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker(pytest.mark.asyncio(loop_scope="session"), append=False)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_CHROMIUM)
    ensure_bundle()
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    async with async_playwright() as playwright:
        chromium = await launch(playwright)
        yield chromium
        await chromium.close()


@pytest_asyncio.fixture(loop_scope="session")
async def hub(tmp_path):
    local = LocalHub(tmp_path / "messages")
    yield await local.start()
    await local.close()


@pytest_asyncio.fixture(loop_scope="session")
async def recorder():
    async with recording() as server:
        yield server


@pytest_asyncio.fixture(loop_scope="session")
async def killable(tmp_path):
    """A hub in a process of its own that has not been started."""
    spawned = HubProcess(tmp_path / "messages")
    yield spawned
    await spawned.close()


@pytest_asyncio.fixture(loop_scope="session")
async def visit(browser):
    """Opens a browser profile. A test fails if a page throws, or asks anything of another host."""
    contexts, faults = [], []

    async def open_profile(**options):
        contexts.append(await browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options}))
        contexts[-1].on("weberror", lambda thrown: faults.append(thrown.error))
        contexts[-1].on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        return Visit(await contexts[-1].new_page())

    yield open_profile
    for context in contexts:
        await context.close()
    # Firefox reports a WebSocket that fails as if the page had thrown.
    assert not [each for each in faults if " ws://127.0.0.1:" not in str(each)]


@pytest_asyncio.fixture(loop_scope="session")
async def reader(hub, visit):
    """A user with no permissions, signed in and looking at general."""
    return await (await visit()).sign_in(hub, "reader")


@pytest_asyncio.fixture(loop_scope="session")
async def host(hub, visit):
    return await (await visit()).sign_in(hub, "host", *MODERATOR)
