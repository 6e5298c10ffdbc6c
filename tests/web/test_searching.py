"""Asking the history: search, the labels in use, superseding, and a form's answers."""

from playwright.async_api import expect

from tests.search.test_interfaces import QUESTION, write_alerts
from tests.web.posting import label, post, post_form, post_many


async def test_the_one_line_question_and_its_hits_as_they_change(hub, visit):
    await hub.stop()
    answer = write_alerts(hub.directory)
    person = await (await visit()).sign_in(await hub.start(), "ada")
    await person.search(QUESTION)
    await expect(person.hits).to_have_text(["postgres is down", "=postgres!", "Postgres: disk full"])
    await expect(person.panel.locator("mark")).to_have_text(["postgres", "postgres", "Postgres"])
    await person.panel.locator(".hit").nth(1).click()
    await expect(person.page.locator(".target")).to_have_attribute("data-id", answer[1])
    await expect(person.page.get_by_role("heading", level=1)).to_have_text("ops")

    alerts, triage = await hub.connect("bot-alerts"), await hub.connect("bot-triage")
    await alerts.do("edit_message", {"message_id": answer[0], "content": "postgres is **up**"})
    await alerts.do("remove_message", {"message_id": answer[2]})
    await triage.do("supersede_labels", {"target_msg_id": answer[1], "labels": [["bot-triage", "sev1", "1.0.0"]]})
    await expect(person.hits).to_have_text(["postgres is up", "=postgres!"])
    await expect(person.panel.locator(".label")).to_have_count(1)
    await expect(person.rows.locator(".label")).to_have_count(0)

    await person.search("after:soon")
    await expect(person.panel.get_by_role("alert")).to_contain_text("is not a time")
    await expect(person.hits).to_have_count(0)
    await person.search("nowhere")
    await expect(person.panel.get_by_role("status")).to_have_text("No message matches.")


async def test_hits_come_in_pages_and_say_when_the_index_lags(hub, visit):
    await post_many(await hub.connect("bot-writer"), [f"note {each}" for each in range(40)])
    person, lagging = await visit(), True
    await person.relay_frames(
        lambda frame: [frame.replace('"is_complete":true', '"is_complete":false') if lagging else frame]
    )
    await (await person.sign_in(hub, "reader")).search("note")
    await expect(person.panel.get_by_role("status")).to_have_text("The newest 30 messages")
    lagging = False
    await person.button("Find older").click()
    await expect(person.hits).to_have_text([f"note {each}" for each in reversed(range(40))])
    await expect(person.button("Find older")).to_have_count(0)
    await expect(person.panel.get_by_role("note")).to_contain_text("some may be missing")
    await person.search("note 7")
    await expect(person.hits).to_have_text(["note 7"])
    await expect(person.panel.get_by_role("note")).to_have_count(0)


async def test_a_hit_far_back_in_the_open_group_comes_into_view_and_stays(hub, visit):
    await post_many(bot := await hub.connect("bot-writer"), [f"note n{each}x" for each in range(300)])
    person = await (await visit()).sign_in(hub, "reader")
    await expect(person.row("note n299x")).to_be_in_viewport()
    await person.search("n100x")
    await person.panel.locator(".hit").click()
    await expect(person.button("Jump to latest")).to_be_visible()
    await label(bot, await person.page.locator(".target").get_attribute("data-id"), "bot-writer", "seen")
    await expect(person.row("note n100x").locator(".label")).to_be_in_viewport()


async def test_a_chip_finds_all_that_carry_its_label_whatever_its_name(hub, reader):
    bot = await hub.connect("bot-tag")
    kinds = [("bot-tag", "sev1"), ("other", "sev1"), ("bot-tag", "a/b@c d"), ("x/y", "z"), ("bot-tag", 'say "hi"')]
    kinds.append(("bot-tag", "star*"))
    for number, (origin, name) in enumerate(kinds):
        for message_id in await post_many(bot, [f"first {number}", f"second {number}"]):
            await label(bot, message_id, origin, name)
    for number in range(len(kinds)):
        await reader.row(f"first {number}").locator(".label").click()
        await expect(reader.hits).to_have_text([f"second {number}", f"first {number}"])


async def test_the_labels_in_use_and_a_moderator_superseding_one(hub, host, reader):
    bot = await hub.connect("bot-triage")
    for content, version in [("old rule", "1.0.0"), ("new rule", "2.0.0"), ("wrongly", "2.0.0")]:
        labels = [["bot-triage", "sev1", version]]
        await bot.do("label_assigned", {"target_msg_id": await post(bot, content), "labels": labels})
    await reader.button("About sev1", reader.row("wrongly")).click()
    await expect(reader.row("wrongly")).to_contain_text("bot-triage:sev1@2.0.0")
    await expect(reader.button("Supersede")).to_have_count(0)

    await host.button("About sev1", host.row("wrongly")).click()
    await host.button("Supersede").click()
    await host.button("Supersede", host.dialog).click()
    await expect(reader.row("wrongly")).not_to_contain_text("sev1")

    await reader.button("Labels").click()
    await expect(reader.panel.locator(".label-use > p")).to_have_text(["sev1bot-triage2 times"])
    await expect(reader.panel.locator(".day-chart rect")).to_contain_text([": 2"])
    await reader.button("Examples").click()
    await expect(reader.hits).to_have_text(["new rule", "old rule"])
    await reader.button("1.0.0 1").click()
    await expect(reader.page.get_by_label("Search messages")).to_have_value("label:bot-triage/sev1@1.0.0")
    await expect(reader.hits).to_have_text(["old rule"])


async def test_a_forms_sender_saves_its_answers_as_text(hub, reader):
    form = await post_form(await hub.connect("user-reader"), "Lunch?", '<input name="dish">', sealed=True)
    ada, bob = await hub.connect("user-ada"), await hub.connect("user-bob")
    await ada.do("form_submission", {"reply_to": form, "form_data": {"dish": '=1+1\n"soup"'}})
    await bob.do("form_submission", {"reply_to": form, "form_data": {"constructor": ["a", "b"], "@n": "007"}})
    regretted = await bob.do("form_submission", {"reply_to": form, "form_data": {"dish": "regretted"}})
    await bob.do("remove_message", {"message_id": regretted["id"]})
    await reader.act_on("Lunch?", "More")
    assert [row[2:] for row in await reader.save_csv("Save answers as CSV")] == [
        ["Handle", "dish", "constructor", "'@n"],
        ["ada", '\'=1+1\n"soup"', "", ""],
        ["bob", "", "a, b", "'007"],
    ]
