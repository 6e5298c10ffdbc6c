"""The page by keyboard and by touch, in plain words, and as axe-core judges each screen."""

import pytest
from playwright.async_api import expect

from meadows.web.bundling import HERE, ensure_tools
from tests.support.wire import token_for
from tests.web.posting import label, post, post_form, rpc
from tests.web.visits import MODERATOR, PHONE

SERIOUS = """async () => {
  for (const fading of document.getAnimations()) fading.cancel();
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""


async def furnish(hub):
    ada, bot = await hub.connect("user-ada"), await hub.connect("bot-triage")
    await bot.do("register_bot", {"description": "Sorts alerts", "commands": [{"name": "list"}]})
    await ada.do("create_group", {"group_id": "ops"})
    await ada.do("create_group", {"group_id": "staff", "private": True})
    await post(ada, "see this, @host", group_id="ops")
    alert = await post(ada, "postgres is **down**, @host: see [the graph](https://example.org) and `df`")
    await label(bot, alert, "bot-triage", "sev1", {"team": "db"})
    await bot.do("add_reaction", {"target_message_id": alert, "emoji": "👀"})
    await post(bot, "For you alone", to=["user-ada"], quoted_message={"id": alert})
    await post(ada, "On it", quoted_message={"id": alert})
    await post_form(bot, "Who takes it?", "<label>Name <input name='who'></label><button>Answer</button>")
    await bot.do("message", rpc("request", "add 2 3", "service:math", "r1"))


async def each_screen(hub, person, is_phone):
    """Yields the name of each screen while it shows."""
    await person.page.goto(hub.url)
    await expect(person.button("Sign in")).to_be_visible()
    yield "sign-in"
    await person.sign_in(hub, "host", *MODERATOR)
    await person.button("About sev1").click()
    await person.composer.press_sequentially("@")
    yield "chat"
    for action in ("React", "More", "Remove", "Trace"):
        await person.row("postgres").focus()
        await person.button(action, person.row("postgres")).press("Enter")
        await expect(person.panel.locator(".step").first if action == "Trace" else person.dialog).to_be_visible()
        yield action
        await person.page.keyboard.press("Escape")
    await person.search("postgres")
    await expect(person.hits).to_have_count(1)
    yield "Search"
    for name, sign in [("Members", "Sorts alerts"), ("Inspector", "add 2 3"), ("Try a predicate", "Try it")]:
        if name != "Try a predicate":
            await person.button("Close the panel").click()
        await person.button(name).click()
        await expect(person.panel).to_contain_text(sign)
        yield name
    await person.button("Close the panel").click()
    dialogs = ["Create a group", "Browse groups", "New direct message", "Invite", "Hooks", "Account and settings"]
    for name in ["Labels", "People", *dialogs]:
        if is_phone and not await person.groups.is_visible():
            await person.button("Show groups").click()
        await person.groups.get_by_role("button", name=name).click()
        await expect(person.dialog if name in dialogs else person.panel.get_by_role("listitem").first).to_be_visible()
        yield name
        if name != "Account and settings":
            await person.button("Close" if name in dialogs else "Close the panel").click()
        if is_phone and name not in dialogs:
            await expect(person.groups).to_be_hidden()
    await person.button("Notifications").click()
    yield "Notifications"
    await person.page.keyboard.press("Escape")
    await person.page.goto(f"{hub.url}/#group=staff")
    await expect(person.button("Join group")).to_be_visible()
    yield "a private group"


@pytest.mark.parametrize("options", [{}, {**PHONE, "color_scheme": "dark"}], ids=["light desktop", "dark phone"])
async def test_no_screen_has_a_serious_fault(hub, visit, options):
    ensure_tools()
    await furnish(hub)
    person, faults = await visit(**options, reduced_motion="reduce"), {}
    await person.page.add_init_script(path=HERE / "node_modules" / "axe-core" / "axe.min.js")
    async for screen in each_screen(hub, person, is_phone=bool(options)):
        faults |= dict.fromkeys(await person.page.evaluate(SERIOUS), screen)
    assert not faults, "\n".join(f"{screen}: {fault}" for fault, screen in faults.items())


async def test_the_keyboard_keeps_its_place_and_reaches_a_link(hub, reader):
    own = await hub.connect("user-reader")
    message_id = await post(own, "mine")
    await own.do("add_reaction", {"target_message_id": message_id, "emoji": "👀"})
    row, keys = reader.rows.first, reader.page.keyboard
    await reader.button("👀 1").press("Enter")
    await expect(row).to_be_focused()

    await reader.button("More").press("Enter")
    await keys.press("Enter")
    await expect(reader.dialog.get_by_role("textbox")).to_have_value(f"{hub.url}/#group=general&message={message_id}")
    await keys.press("Enter")
    await expect(reader.button("Copied")).to_be_visible()
    await keys.press("Escape")

    await reader.button("Remove").press("Enter")
    await reader.button("Remove", reader.dialog).press("Enter")
    await expect(row).to_contain_text("This message was removed.")
    await expect(row).to_be_focused()


async def test_a_tap_near_a_quote_chooses_its_own_message(hub, visit):
    ada = await hub.connect("user-ada")
    await post(ada, "the reply", quoted_message={"id": await post(ada, "the original")})
    person = await (await visit(**PHONE)).sign_in(hub, "reader")
    quote = person.page.locator(".quote")
    box, touch = await quote.bounding_box(), await person.page.context.new_cdp_session(person.page)
    finger = {"x": box["x"] + 40, "y": box["y"] + box["height"] + 5, "radiusX": 15, "radiusY": 15}
    await touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    await touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    await expect(person.row("the reply")).to_be_focused()
    await quote.tap()
    await expect(person.row("the original")).to_be_focused()


async def test_people_are_counted_apart_from_bots_and_told_no_protocol_words(hub, visit):
    bot = await hub.connect("bot-helper")
    await bot.do("create_group", {"group_id": "ops"})
    person = await visit()
    header, claims, _ = token_for("user-reader").split(".")
    await person.page.goto(f"{hub.url}/#token={header[:-3]}.{claims}.x")
    await expect(person.page.get_by_role("alert")).to_contain_text("This is not a whole token.")

    await person.sign_in(hub, "reader")
    await person.button("Create a group").click()
    await person.dialog.get_by_label("Name").fill("Q&A!")
    await person.button("Create").click()
    await expect(person.page.get_by_role("heading", level=1)).to_have_text("Q&A!")
    await person.button("Browse groups").click()
    await expect(person.button("general 1 member and 1 bot")).to_be_visible()
    await expect(person.button("ops 0 members and 1 bot")).to_be_visible()
    await person.page.keyboard.press("Escape")

    await person.button("Group actions").click()
    await person.button("Delete group").click()
    group_id = person.page.url.rpartition("=")[2]
    await (await hub.connect("user-reader")).do("delete_group", {"group_id": group_id})
    await person.button("Delete group", person.dialog).click()
    await expect(person.dialog.get_by_role("alert")).to_contain_text("Check its name, or create it.")
