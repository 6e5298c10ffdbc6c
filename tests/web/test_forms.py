import json

import pytest
from playwright.async_api import expect

from tests.web.posting import post, post_form, post_many
from tests.web.visits import PHONE


async def test_answers_keep_their_names_and_check_boxes_give_a_list(hub, reader):
    bot = await hub.connect("bot-forms")
    predicate = {"==": [{"var": "label"}, "answer"]}
    await bot.do("register_label_subscription", {"name": "a", "predicate": predicate, "deliver": "message_only"})
    awkward = ("title", "name", "submit", "action", "elements", "querySelectorAll", "__proto__")
    form_id = await post_form(
        bot,
        "Fill this in",
        "".join(f'<input type="hidden" name="{name}" value="note: {name}">' for name in awkward)
        + '<input type="checkbox" name="pets" value="cat" id="composer"><label for="composer">Cat</label>'
        + '<input type="checkbox" name="pets" value="dog"><input name="age" aria-label="Age" required>'
        + '<button name="verdict" value="no">No</button><button name="verdict" value="yes">Yes</button>',
    )
    await bot.take()
    await reader.page.get_by_text("Cat").click()
    await reader.button("No").click()  # held back by the required field
    await reader.page.get_by_label("Age", exact=True).fill("7")
    await reader.button("Yes").click()
    submission = await bot.next("message")
    assert submission["reply_to"] == form_id
    assert submission["metadata"]["meadows"]["form_handling"]["response"] == {
        **{name: f"note: {name}" for name in awkward},
        "pets": ["cat"],
        "age": "7",
        "verdict": "yes",
    }


async def test_a_form_being_filled_in_stays_put_in_a_busy_group(hub, reader):
    bot = await hub.connect("bot-forms")
    await post_form(bot, "Essay", '<textarea name="essay" aria-label="Essay"></textarea>')
    essay = reader.page.get_by_label("Essay")
    await essay.fill("Half a thought")
    await post_many(bot, ["chatter"] * 60)
    await expect(reader.rows).to_have_count(61)
    await post_many(bot, ["chatter"] * 100)
    await expect(reader.rows).to_have_count(161)
    await expect(essay).to_be_in_viewport()
    await expect(essay).to_have_value("Half a thought")


async def test_a_hosted_form_is_a_link_and_a_refusal_shows_in_the_form(hub, reader):
    bot = await hub.connect("bot-forms")
    await post_form(bot, "Elsewhere", **{"hosted-form": "https://forms.example/quiz"})
    link = reader.page.get_by_role("link", name="Open the form")
    await expect(link).to_have_attribute("href", "https://forms.example/quiz")
    await post_form(bot, "Unanswerable", "<button>Go</button>", answer_label=None)
    await reader.button("Go").click()
    await expect(reader.row("Unanswerable").get_by_role("alert")).to_contain_text("no answer label")


async def test_a_button_asks_first_if_it_could_not_show_what_it_posts(hub, visit, reader):
    long_text = "@todo " + "and so on " * 30 + "the end"
    buttons = f'<button data-action="@todo list">Short</button><button data-action="{long_text}">Long</button>'
    await post_form(await hub.connect("bot-forms"), "Press", buttons)
    await reader.button("Long").click()
    await expect(reader.dialog).to_contain_text(long_text)
    await reader.button("Cancel").click()

    by_touch = await (await visit(**PHONE)).sign_in(hub, "mobile")
    await by_touch.button("Short").tap()
    await by_touch.button("Post").tap()
    await expect(reader.texts).to_have_text(["Press", "@todo list"])


async def test_the_published_todo_bots_forms(hub, reader, samples):
    bot = await hub.connect("bot-todo")
    for log in sorted((samples / "published-0.1.0" / "messages").glob("*.jsonl")):
        for record in [json.loads(line) for line in log.read_bytes().splitlines() if b'"form":' in line]:
            await post(bot, record["content"], labels=record["labels"], metadata=record["metadata"])
    table = reader.row("Todos").get_by_role("table")
    assert await table.evaluate("table => table.style.width") == "100%"
    await table.get_by_role("button", name="Done").click()
    await expect(reader.row("@todo /toggle todo_1")).to_be_visible()
    await reader.page.get_by_label("Title:").fill("more toner")
    await reader.button("Add Todo").click()
    await expect(reader.page.locator(".answer-state .pairs > *")).to_have_text(["title", "more toner"])


async def test_a_double_click_presses_one_button_once(hub, reader):
    rows = (f'<div>{n} <button data-action="delete {n}">Delete</button></div>' for n in range(6))
    await post_form(await hub.connect("bot-forms"), "List", "".join(rows))
    await reader.button("Delete").nth(2).hover()
    await expect(reader.page.locator(".form-note")).to_have_text("Posts as you: delete 2")
    await reader.page.mouse.down()
    await reader.page.mouse.up()
    await expect(reader.texts).to_have_count(2)
    await reader.page.mouse.down(click_count=2)
    await reader.page.mouse.up(click_count=2)
    await reader.say("done")
    await expect(reader.texts).to_have_text(["List", "delete 2", "done"])


CONTRAST = """element => {
    const pixel = new OffscreenCanvas(1, 1).getContext("2d");
    const paint = (colour) => {
        pixel.fillStyle = colour;
        pixel.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map((each) => (each / 255) ** 2.2);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (each) => {
        if (each.parentElement) behind(each.parentElement);
        return paint(getComputedStyle(each).backgroundColor);
    };
    const [paper, ink] = [behind(element), paint(getComputedStyle(element).color)];
    return Math.max(paper, ink) / Math.min(paper, ink);
}"""


@pytest.mark.parametrize("theme", ["light", "dark"])
async def test_a_forms_own_colours_can_be_read_in_each_theme(hub, visit, theme):
    nestings = [
        ("background:#fff", "color:#000"),
        ("background:#111", "color:white"),
        ("color:#222", "background:#eee"),
        ("background:white", ""),
        ("background:navy", ""),
        ("color:#000", "color:#000"),
        ("", "color:#fff"),
    ]
    html = "".join(f'<div style="{outer}"><p style="{inner}">Sample</p></div>' for outer, inner in nestings)
    nestings.append(("a button", "background:none"))
    html += '<button style="background:none">Sample</button>'
    await post_form(await hub.connect("bot-forms"), "Colours", html)
    samples = (await (await visit(color_scheme=theme)).sign_in(hub, "reader")).page.get_by_text("Sample")
    await expect(samples).to_have_count(len(nestings))
    for nesting, sample in zip(nestings, await samples.all(), strict=True):
        assert await sample.evaluate(CONTRAST) > 3, nesting
    await expect(samples.last).to_have_css("background-color", "rgba(0, 0, 0, 0)")
