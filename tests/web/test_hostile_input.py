"""The attacks also run with the page's policy switched off, so that the sanitiser is shown to hold alone."""

import pytest
from playwright.async_api import expect

from tests.web.posting import label, post, post_form
from tests.web.visits import MODERATOR

with_and_without_policy = pytest.mark.parametrize("bypass_csp", [False, True])

ATTACK = '<img src=x onerror="window.breached=1"><script>window.breached=1</script>'

DANGERS = """() => [...document.querySelectorAll("#app *")].filter((element) =>
    element.matches("script, style, link, meta, base, iframe, object, embed, math, img:not(.logo), svg:not(.icon)") ||
    element.matches("[action], [formaction], [form], [popover], [srcdoc], .form-content :is([class], dialog)") ||
    element.matches("a[href]:not([href^=http])") ||
    element.getAttributeNames().some((name) => name.startsWith("on"))
).map((element) => element.outerHTML)"""


async def assert_unharmed(person):
    assert await person.page.evaluate(DANGERS) == []
    assert await person.page.evaluate("window.breached") is None


@with_and_without_policy
async def test_messages_names_and_labels_stay_text(hub, visit, bypass_csp):
    person = await (await visit(bypass_csp=bypass_csp)).sign_in(hub, "reader", *MODERATOR)
    bot = await hub.connect("bot-x", sub=f"bot-{ATTACK}", bot_name=ATTACK)
    await bot.do("register_bot", {"description": ATTACK, "commands": [{"name": ATTACK, "description": ATTACK}]})
    await bot.do("create_group", {"group_id": "__proto__", "name": ATTACK, "description": ATTACK})
    await post(
        bot,
        "[a](javascript:breached=1) [b](JaVaScRiPt&#58;breached=1) [c](data:text/html,x) <javascript:breached=1> "
        f'[d](#token=x) ![picture]({hub.url}/tracker.png) [e](http://a.example "x\\" onclick=\\"breached=1")',
    )
    message_id = await post(bot, ATTACK)
    await label(bot, message_id, ATTACK, ATTACK, {ATTACK: ATTACK, "__proto__": {"toString": 1}})
    await bot.do("add_reaction", {"emoji": "<img src=x onerror=breached=1>", "target_message_id": message_id})
    await post(bot, "quoting", quoted_message={"id": message_id})

    await expect(person.row("quoting").locator("header .author")).to_have_text(ATTACK)
    await expect(person.texts.nth(1)).to_have_text(ATTACK)
    await expect(person.texts.first.get_by_role("link")).to_have_text(["picture", "e"])
    await person.page.locator(".chip-end").click()
    await expect(person.page.get_by_role("definition").first).to_have_text(ATTACK)
    await person.panel.get_by_role("button", name="onerror").click()
    await expect(person.dialog).to_contain_text(ATTACK)
    await assert_unharmed(person)
    await person.page.keyboard.press("Escape")

    await person.act_on("onerror", "Trace")
    await expect(person.panel.locator(".excerpt").first).to_have_text(ATTACK)
    await assert_unharmed(person)
    await person.button("Labels").click()
    await person.panel.locator(".chip.label").click()
    await expect(person.hits).to_contain_text(["onerror"])
    await assert_unharmed(person)
    await person.button("Browse groups").click()
    await person.dialog.get_by_role("button", name="Join").click()
    await expect(person.page.get_by_role("heading", level=1)).to_have_text(ATTACK)
    await assert_unharmed(person)


@with_and_without_policy
async def test_a_form_runs_nothing_posts_nowhere_and_covers_nothing(hub, visit, bypass_csp):
    person = await (await visit(bypass_csp=bypass_csp)).sign_in(hub, "reader")
    elsewhere, requests = f"{hub.url}/elsewhere", []
    person.page.on("request", lambda sent: requests.append(sent.url))
    bot = await hub.connect("bot-forms")
    cover = "position:fixed;inset:0;z-index:99;width:300vw;height:300vh;margin:-900px;transform:scale(9)"
    forms = [
        f'{ATTACK}<svg onload="breached=1"></svg><iframe srcdoc="<script>top.breached=1</script>"></iframe>',
        f'<style>body {{display: none}}</style><link rel="stylesheet" href="{elsewhere}"><base href="{elsewhere}">',
        f'<meta http-equiv="refresh" content="0;url={elsewhere}"><object data="{elsewhere}"></object>',
        '<math><mtext><table><mglyph><style><!--</style><img title="--&gt;&lt;img src=x onerror=breached=1&gt;">',
        '<form onclick="breached=1"><input name="attributes"><input name="removeAttribute"></form>',
        '<form name="querySelector" id="app"><input name="getAttribute"><input name="closest">clobber</form>',
        '<a href="javascript:breached=1">link</a><input autofocus onfocus="breached=1"><dialog open>Hi</dialog>',
        f'<div class="scrim" style="{cover};background:red url({elsewhere})" popover>Sign in again</div>',
        {"not": "html"},
    ]
    for html in forms:
        await post_form(bot, "hostile", html)
    await post_form(bot, "hosted", **{"hosted-form": "javascript:breached=1"})
    await post_form(
        bot,
        "last",
        f'<form action="{elsewhere}" method="post" target="_top"><input type="password" name="secret" value="x">'
        f'<input type="image" src="{elsewhere}"><button formaction="{elsewhere}" form="app">Post it</button></form>',
    )
    await expect(person.row("hosted").get_by_role("alert")).to_contain_text("not a web link")
    await expect(person.row("last").locator("input").first).to_have_attribute("type", "text")
    await expect(person.composer).to_be_focused()
    await person.page.get_by_text("link", exact=True).click()
    await person.page.get_by_text("clobber").click()

    await person.page.get_by_text("Sign in again").scroll_into_view_if_needed()
    for control in (person.composer, person.button("Browse groups"), person.button("Inspector")):
        await control.click(trial=True)  # fails if anything lies over it
    await person.button("Post it").click()
    await expect(person.row("last").get_by_role("status")).to_have_text("Sent")
    await assert_unharmed(person)
    assert not [url for url in requests if "/assets/" not in url]


async def test_the_policy_stops_what_a_sanitiser_might_miss(hub, reader):
    violated = await reader.page.evaluate(
        """async (elsewhere) => {
            const seen = new Set();
            const add = (tag, fields) => document.body.appendChild(Object.assign(document.createElement(tag), fields));
            const all = new Promise((done) => document.addEventListener("securitypolicyviolation", (event) => {
                if (seen.add(event.effectiveDirective).size === 4) done([...seen]);
            }));
            try { add("script", { text: "window.breached = 1" }); } catch {}
            add("style", { textContent: "body { display: none }" });
            add("iframe", { src: elsewhere });
            add("form", { action: elsewhere }).submit();
            return all;
        }""",
        f"{hub.url}/healthz",
    )
    assert set(violated) == {"require-trusted-types-for", "style-src-elem", "frame-src", "form-action"}
    assert await reader.page.evaluate("window.breached") is None


async def test_a_huge_message_a_huge_form_and_a_heap_of_labels_are_folded(hub, reader):
    bot = await hub.connect("bot-flood")
    message_id = await post(bot, "# line\n" * 1_000 + "the end")
    labels = [["bot-flood", f"label-{each}", "1.0.0"] for each in range(100)]
    await bot.do("label_assigned", {"target_msg_id": message_id, "labels": labels})
    await expect(reader.button("88 more")).to_be_visible()
    assert (await reader.rows.first.bounding_box())["height"] < 600
    await reader.button("Show all").click()
    await expect(reader.texts.locator("p")).to_have_text("the end")
    await post_form(bot, "Survey", "<p>question</p>" * 3_000 + "<button>Hand in</button>")
    await reader.button("Show this large form").click()
    await expect(reader.button("Hand in")).to_be_attached()
