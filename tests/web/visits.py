"""A person at the page, in the words that tests use."""

import csv

from playwright.async_api import expect

from meadows.protocol.claims import PERMISSIONS
from tests.support.wire import token_for

MODERATOR = tuple(PERMISSIONS)
PHONE = {"viewport": {"width": 375, "height": 720}, "is_mobile": True, "has_touch": True}


class Visit:
    def __init__(self, page):
        self.page = page
        self.composer = page.locator("#composer")
        self.rows = page.get_by_role("log").get_by_role("article")
        self.texts = self.rows.locator(".markdown")
        self.dialog = page.get_by_role("dialog")
        self.panel = page.get_by_role("complementary")
        self.hits = page.locator(".hit .excerpt")
        self.news = page.locator(".banner.news")
        self.groups = page.get_by_role("navigation")

    async def sign_in(self, hub, name, *permissions, at=""):
        await self.page.goto(f"{hub.url}/#token={token_for(f'user-{name}', permissions)}{at and '&'}{at}")
        await expect(self.page.get_by_role("log")).to_have_attribute("aria-busy", "false")
        return self

    async def new_tab(self, url):
        tab = Visit(await self.page.context.new_page())
        await tab.page.goto(url)
        return tab

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def row(self, text):
        return self.rows.filter(has=self.page.locator(".markdown", has_text=text)).last

    async def shown(self):
        return [text.strip() for text in await self.texts.all_text_contents()]

    async def scroll_back_to(self, text):
        while text not in await self.shown():
            await self.page.locator(".scroller").evaluate("box => box.scrollTo(0, 0)")

    async def relay_frames(self, rewrite):
        """From now on the page gets the list `rewrite(frame)` in place of each frame that the hub sends."""

        def carry(page_end):
            page_end.connect_to_server().on_message(lambda frame: [page_end.send(each) for each in rewrite(frame)])

        await self.page.route_web_socket("**/socket.io/**", carry)

    async def save_csv(self, button):
        """Presses the button, and returns the rows of the file that it saves."""
        async with self.page.expect_download() as saving:
            await self.button(button).click()
        with (await (await saving.value).path()).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    async def say(self, text):
        await self.composer.fill(text)
        await self.composer.press("Enter")

    async def search(self, query):
        if not await self.page.get_by_role("search").count():
            await self.button("Search").click()
        await self.page.get_by_label("Search messages").fill(query)
        await self.button("Find").click()

    async def open_group(self, name):
        await self.groups.get_by_role("link", name=name).click()

    async def act_on(self, text, action):
        await self.row(text).hover()
        await self.button(action, self.row(text)).click()

    async def open_from_account_menu(self, item):
        await self.page.get_by_role("button", name="Account and settings").click()
        await self.button(item).click()
