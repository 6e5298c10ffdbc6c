"""Live labels, traces and the inspector."""

from playwright.async_api import expect

from tests.web.posting import label, post, post_form, post_many, rpc


async def test_labels_appear_live_with_their_metadata_on_demand(hub, reader):
    bot = await hub.connect("bot-mood")
    message_id = await post(bot, "I am furious", labels=[["bot-mood", "own", "2.0.0"]])
    chips = reader.row("furious").get_by_role("group", name="Labels").locator(".chip")
    await expect(chips).to_have_text(["own"])
    await label(bot, message_id, "bot-mood", "sentiment", {"score": -0.9, "tone": "angry"})
    await expect(chips).to_contain_text(["own", "sentiment"])
    await reader.button("About sentiment").click()
    await expect(reader.row("furious")).to_contain_text("bot-mood:sentiment@1.0.0")
    await expect(reader.row("furious").get_by_role("definition")).to_have_text(["-0.9", "angry"])
    await reader.page.reload()
    await expect(chips).to_have_count(2)
    await label(bot, message_id, "bot-mood", "ticket", {"request_id": "r7"})
    await expect(chips).to_have_count(3)
    await reader.open_from_account_menu("Hide labels")
    await expect(chips).to_have_count(0)


async def test_a_trace_grows_with_the_cascade_calls_and_answers(hub, reader):
    forms, math = await hub.connect("bot-forms"), await hub.connect("bot-math")
    form_id = await post_form(forms, "Sum?", '<input name="sum" value="5"><button>Answer</button>')
    await label(forms, form_id, "bot-forms", "question")
    await reader.act_on("Sum?", "Trace")
    await expect(reader.panel).to_contain_text("forms labelled it")

    await label(math, form_id, "bot-math", "arithmetic")
    await forms.do("message", rpc("request", "add 2 3", "service:math", "r1", quoted_message={"id": form_id}))
    await math.do("message", rpc("response", "five", "service:math-response", "r1"))
    await reader.button("Answer").click()
    steps = ["sent a form", "forms labelled", "math labelled", "called a service", "responded", "reader answered"]
    await expect(reader.panel.locator(".step")).to_contain_text(steps)
    await expect(reader.panel.locator(".nested .nested .step")).to_contain_text(["five"])

    address = reader.panel.locator("[data-kind=rpc_request]").get_by_role("group", name="Addressed to")
    await address.get_by_role("button").click()
    await expect(reader.panel).to_contain_text("An address that bot-forms wrote. Its origin has not said this.")


async def test_the_inspector_shows_calls_and_does_not_change_their_outcome(hub, reader):
    caller, math = await hub.connect("bot-caller"), await hub.connect("bot-math")

    async def heard_by(request_id):
        return (await caller.do("message", rpc("request", request_id, "service:math", request_id)))["subscribers"]

    assert await heard_by("earlier") == 0
    await reader.button("Inspector").click()
    calls = reader.panel.get_by_role("list", name="Calls").get_by_role("listitem")
    await expect(calls).to_contain_text(["earlier"])
    assert await heard_by("live") == 0
    await expect(calls).to_contain_text(["live", "earlier"])
    await expect(calls.first).to_contain_text("no answer yet")
    await math.do("message", rpc("response", "forty-two", "service:math-response", "live"))
    await expect(calls.first).to_contain_text("forty-two")
    await expect(calls.first.locator(".latency")).to_contain_text("s")
    await expect(calls.first).not_to_contain_text("no answer yet")


async def test_the_inspector_marks_failed_calls_and_those_that_nothing_offers(hub, reader):
    caller, math = await hub.connect("bot-caller"), await hub.connect("bot-math")
    await math.do("register_bot", {"description": "Sums", "services": [{"name": "math"}]})
    await expect(reader.panel).to_contain_text("Sums")
    await caller.do("message", rpc("request", "divide 1 0", "service:math", "r1"))
    await caller.do("message", rpc("request", "add 1 1", "service:maths", "r2"))
    await reader.button("Inspector").click()
    calls = reader.panel.get_by_role("list", name="Calls").get_by_role("listitem")
    await expect(calls.first).to_contain_text("No connected bot says that it offers this service.")
    await expect(calls.last).not_to_contain_text("No connected bot")
    await math.do("message", rpc("response", "by zero", "service:math-response", "r1", error="ZeroDivisionError"))
    await expect(calls.last).to_contain_text("failed in")
    await expect(calls.last).to_contain_text("ZeroDivisionErrorby zero")


async def test_a_predicate_is_tried_on_history(hub, reader):
    bot = await hub.connect("bot-score")
    for score, message_id in enumerate(await post_many(bot, [f"essay {each}" for each in range(70)])):
        await label(bot, message_id, "bot-score", "score", {"value": score})
    await reader.button("Inspector").click()
    await reader.button("Try a predicate").click()

    async def attempt(predicate):
        await reader.panel.get_by_label("Predicate").fill(predicate)
        await reader.button("Try it").click()

    await attempt("{'oops'")
    await expect(reader.panel.get_by_role("alert")).to_contain_text("not JSON")
    await attempt('{"equals": [1, 1]}')
    await expect(reader.panel.get_by_role("alert")).to_contain_text("is not an operator")
    await attempt('{">=": [{"var": "metadata.value"}, 10]}')
    await expect(reader.panel.get_by_role("status")).to_have_text("The first 50 matches")
    await reader.button("Find more").click()
    await expect(reader.panel.locator(".excerpt")).to_have_text([f"essay {each}" for each in range(10, 70)])
    await reader.button("Show").first.click()
    await expect(reader.page.locator(".target .markdown")).to_have_text("essay 10")

    predicate, caution = reader.panel.get_by_label("Predicate"), reader.panel.get_by_role("note")
    await predicate.fill('{"or": [{"var": "content"}, {"missing": ["label", "score.x"]}, {"var": ["semver", "a"]}]}')
    await expect(caution).to_contain_text("A label has no “content” and “score.x”")
    await expect(reader.panel.locator(".excerpt")).to_have_count(0)
    await predicate.fill('{"some": [{"var": "metadata.items"}, {"var": "price"}]}')
    await expect(caution).to_have_count(0)


async def test_a_trace_follows_replies_into_other_groups(hub, reader):
    ada, bot = await hub.connect("user-ada"), await hub.connect("bot-triage")
    await ada.do("create_group", {"group_id": "ops"})
    await ada.do("create_group", {"group_id": "staff", "private": True})
    alert = await post(ada, "disk full")
    reply = await post(ada, "on it", group_id="ops", quoted_message={"id": alert})
    await post(ada, "secret", group_id="staff", quoted_message={"id": alert})
    await reader.act_on("disk full", "Trace")
    await expect(reader.panel.locator(".nested .step")).to_contain_text(["on it"])
    await label(bot, reply, "bot-triage", "sev1")
    await expect(reader.panel.locator(".nested .nested .step")).to_contain_text(["sev1"])
    await bot.do("supersede_labels", {"target_msg_id": reply, "labels": [["bot-triage", "sev1", "1.0.0"]]})
    await expect(reader.panel.locator("[data-kind=label_assigned] .superseded")).to_contain_text("sev1")
    await expect(reader.panel).not_to_contain_text("secret")
    await reader.panel.get_by_role("link", name="#ops").click()
    await expect(reader.page.locator(".target .markdown")).to_have_text("on it")
