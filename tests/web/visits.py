"""A person at the page, in the words that tests use."""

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

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def row(self, text):
        return self.rows.filter(has=self.page.locator(".markdown", has_text=text)).last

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


async def post(wire, content, **fields):
    return (await wire.do("message", {"content": content, **fields}))["id"]


async def post_many(wire, contents, **fields):
    acks = [await wire.send("message", {"content": content, **fields}) for content in contents]
    return [(await ack)["id"] for ack in acks]


ANSWER_LABEL = ["bot-forms", "answer", "1.0.0"]


def form_metadata(html, **handling):
    return {
        "meadows": {"form_handling": {"answer_label": ANSWER_LABEL, **({"form": html} if html else {}), **handling}}
    }


async def post_form(wire, content, html=None, to=None, group_id="general", **handling):
    labels = [["meadows", "interactive-form", "1.0.0"], ANSWER_LABEL]
    return await post(wire, content, to=to, group_id=group_id, labels=labels, metadata=form_metadata(html, **handling))


async def label(wire, message_id, origin, name, metadata=None):
    await wire.do("label_assigned", {"target_msg_id": message_id, "labels": [[origin, name, "1.0.0", metadata]]})
