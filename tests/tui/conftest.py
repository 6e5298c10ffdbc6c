from contextlib import asynccontextmanager

import pytest

from meadows.tui.app import ChatApp
from tests.support.wire import token_for, until


class Terminal:
    """The app under Textual's pilot, judged by what is on its screen."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def shows(self, *texts, without=()):
        def is_shown():
            screen = self.text
            return all(each in screen for each in texts) and not any(each in screen for each in without)

        try:
            await until(is_shown)
        except TimeoutError:
            pytest.fail(f"Wanted {texts} without {without} on:\n{self.text}")

    async def settled(self):
        """The hub has dealt with all that the terminal sent."""
        await self.app.chat.client.flush()

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def enter(self, text):
        """The pilot takes tens of milliseconds a key, so only Enter is pressed."""
        self.app.composer.insert(text)
        await self.press("enter")


@pytest.fixture
def terminal(local):
    @asynccontextmanager
    async def opened(group="general", size=(110, 30), permissions=()):
        app = ChatApp(local.url, token_for("user-ada", permissions), group)
        async with app.run_test(size=size, notifications=True) as pilot:
            await until(lambda: app.chat.conversation.is_loaded)
            yield Terminal(app, pilot)

    return opened
