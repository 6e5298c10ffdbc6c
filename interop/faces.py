"""The published terminal client and page, used as a person would use them."""

import re
import shutil
import subprocess
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path
from typing import Any

from playwright.async_api import Page, Route, async_playwright, expect

from interop.rig import Unavailable
from interop.rig.node import npm_modules
from interop.rig.programs import environment, free_port, until
from interop.rig.servers import Server

_BROWSER_ZONE, _BROWSER_OFFSET = "Asia/Kolkata", timezone(timedelta(hours=5, minutes=30))
_LIBRARY_URL = re.compile(r"/npm/(?P<package>markdown-it|dompurify)@\d+/(?P<file>dist/[\w.-]+)$")
_TUI = "from importlib.metadata import entry_points; entry_points(group='console_scripts')['meadows-tui'].load()()"


async def terminal_client_chats(server: Server, python: Path) -> None:
    """meadows-tui signs in, shows history and live messages with their times, and sends."""
    if not shutil.which("tmux"):
        raise Unavailable("tmux is not on PATH.")
    await server.start()
    ada = await server.connect("user-ada")
    earlier = await ada.ask("message", {"content": "said before you came"}, "message")

    def tmux(*arguments: str | Path) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket", *arguments]
        done = subprocess.run(command, cwd=server.folder, env=environment({}), capture_output=True, encoding="utf-8")
        return done.stdout

    async def shows(message: dict[str, Any]) -> None:
        # This client prints a timestamp's own hour and minute, whatever the terminal's zone.
        entry = rf"\[{_clock(message, UTC)}\] {message['username']}.*\n.*{message['content']}"
        await until(lambda: re.search(entry, tmux("capture-pane", "-p")), f"the terminal to show {entry}")

    sign_in = ["--server", server.url, "--token", server.token("user-grace")]
    tmux("new-session", "-d", "-x", "120", "-y", "40", python, "-c", _TUI, *sign_in)
    try:
        await shows(earlier)
        tmux("send-keys", "typed in a terminal", "Enter")
        await shows(await ada.next("message", user_id="user-grace", content="typed in a terminal"))
        await shows(await ada.ask("message", {"content": "heard you at the café"}, "message"))
    finally:
        tmux("kill-session")


async def page_chats(server: Server, python: Path) -> None:
    """meadows-web signs in, shows history and live messages in the browser's time zone, and sends."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        raise Unavailable("chromium is not on PATH.")
    libraries = npm_modules("published-page", "markdown-it@14", "dompurify@3")
    await server.start()
    site = await _serve_page(server, python)
    ada = await server.connect("user-ada")
    earlier = await ada.ask("message", {"content": "said **before** you came"}, "message")

    async def keep_on_loopback(route: Route) -> None:
        if route.request.url.startswith((f"{site}/", f"{server.url}/")):
            await route.continue_()
        elif library := _LIBRARY_URL.search(route.request.url):
            await route.fulfill(path=libraries / library["package"] / library["file"])
        else:
            await route.abort()

    async with async_playwright() as playwright:
        no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = await playwright.chromium.launch(executable_path=chromium, args=[no_names])
        page = await browser.new_page(timezone_id=_BROWSER_ZONE, locale="en-GB")
        errors: list[Exception] = []
        page.on("pageerror", lambda error: errors.append(error))
        await page.route("**/*", keep_on_loopback)
        await page.goto(site)
        await page.get_by_placeholder("Paste your JWT token").fill(server.token("user-grace"))
        await page.get_by_role("button", name="Connect").click()
        await _page_shows(page, earlier, "said before you came")
        await page.get_by_placeholder("Type a message").fill("typed in a browser")
        await page.get_by_role("button", name="Send").click()
        typed = await ada.next("message", user_id="user-grace", content="typed in a browser")
        await _page_shows(page, typed, "typed in a browser")
        live = await ada.ask("message", {"content": "heard you at the café"}, "message")
        await _page_shows(page, live, "heard you at the café")
        assert not errors, errors


async def _serve_page(server: Server, python: Path) -> str:
    # The page keeps the hub's address from when it was last built.
    await server.run_client("user-builder", python, "-m", "meadows.web.build").succeeds()
    port = free_port()
    address = {"MEADOWS_WEB_HOST": "127.0.0.1", "MEADOWS_WEB_PORT": str(port)}
    await server.run_client("user-host", python, "-m", "meadows.web", **address).listens(port)
    return f"http://127.0.0.1:{port}"


async def _page_shows(page: Page, message: dict[str, Any], text: str) -> None:
    entry = re.compile(rf"{message['username']}\s*{_clock(message, _BROWSER_OFFSET)}\W*{text}")
    await expect(page.locator("body")).to_contain_text(entry, timeout=30_000)


def _clock(message: dict[str, Any], zone: tzinfo) -> str:
    sent = datetime.fromisoformat(message["timestamp"])
    assert abs(datetime.now(UTC) - sent) < timedelta(minutes=5), message
    return f"{sent.astimezone(zone):%H:%M}"
