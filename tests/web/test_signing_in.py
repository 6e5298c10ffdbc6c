import re

from playwright.async_api import expect

from tests.support.wire import token_for, until
from tests.web.visits import MODERATOR


async def test_the_first_start_prints_a_moderators_link_and_later_ones_do_not(killable, visit):
    await killable.start()
    link = (await until(lambda: re.search(r"http://\S+#token=\S+(?=\n)", killable.output)))[0]
    person = await visit()
    await person.page.goto(link)
    await expect(person.groups).to_contain_text("Moderator")
    assert "token" not in person.page.url
    await person.page.reload()
    await expect(person.composer).to_be_focused()

    await killable.stop()
    await killable.start("--public-url", "https://chat.example")
    await until(lambda: "Others reach the hub at https://chat.example/" in killable.output)
    assert "meadows token" in killable.output and "#token" not in killable.output


async def test_a_pasted_token_works_and_a_bad_one_is_explained(hub, visit):
    person = await visit()
    await person.page.goto(hub.url)
    for pasted, reason in [
        ("hello", "not a whole token"),
        (token_for("bot-echo"), "a bot's"),
        (token_for("user-a", key="another-key-another-key-another-key"), "another key"),
        (token_for("user-a", seconds=-5), "expired"),
    ]:
        await person.page.get_by_label("Token").fill(pasted)
        await person.button("Sign in").click()
        await expect(person.page.get_by_role("alert")).to_contain_text(reason)
    await person.page.get_by_label("Token").fill(f" {token_for('user-pasted')}\r\n")
    await person.button("Sign in").click()
    await expect(person.groups).to_contain_text("pasted")


async def test_signing_out_signs_out_every_tab(hub, reader):
    tab = await reader.new_tab(hub.url)
    await tab.composer.fill("half a secret")
    await reader.open_from_account_menu("Sign out")
    for each in (tab, reader):
        await expect(each.button("Sign in")).to_be_visible()
        await each.page.reload()
        await expect(each.button("Sign in")).to_be_visible()
        assert "secret" not in await each.page.evaluate("JSON.stringify(sessionStorage)")


async def test_someone_elses_link_needs_consent_and_then_replaces_the_person_in_every_tab(hub, reader):
    link = f"{hub.url}/#token={token_for('user-other')}"
    tab = await reader.new_tab(link)
    await tab.button("Stay as reader").click()
    await expect(tab.groups).to_contain_text("@reader")
    await tab.page.goto(link)
    await tab.button("Switch to other").click()
    for each in (tab, reader, await reader.new_tab(hub.url)):
        await expect(each.groups).to_contain_text("@other")


async def test_a_dead_link_does_not_stand_in_for_a_good_token(hub, reader):
    for name in ("reader", "other"):
        tab = await reader.new_tab(f"{hub.url}/#token={token_for(f'user-{name}', seconds=-5)}")
        if name == "other":
            await tab.button("Switch to other").click()
        await expect(tab.groups).to_contain_text("@reader")
    await expect(tab.news).to_contain_text("That link did not work")
    await reader.page.reload()
    await expect(reader.groups).to_contain_text("@reader")


async def test_a_dead_token_does_not_stand_in_for_a_good_link(hub, reader):
    host = await hub.connect("user-host", *MODERATOR)
    await reader.page.goto("about:blank")
    await host.do("revoke_tokens", {"user_id": "user-reader"})
    await reader.page.goto(f"{hub.url}/#token={token_for('user-other')}")
    await expect(reader.groups).to_contain_text("@other")
    await host.do("revoke_tokens", {"user_id": "user-other"})
    await expect(reader.page.get_by_role("alert")).to_contain_text("revoked")


async def test_push_settings_are_saved_and_tested_and_a_hidden_tab_gets_them(hub, visit, recorder):
    await hub.restart(ntfy_servers=[recorder.url])
    person = await (await visit()).sign_in(hub, "away")
    await person.open_from_account_menu("Notifications")
    switch, recorder.statuses = person.dialog.get_by_label("Send me pushes"), [401]
    await switch.check()
    await person.dialog.get_by_label("Topic").fill("not a topic")
    await person.button("Save").click()
    await expect(person.dialog.get_by_role("alert")).to_contain_text("An ntfy topic is")
    await person.dialog.get_by_label("Topic").fill("my-topic")
    await person.button("Save and send a test push").click()
    await expect(person.dialog.get_by_role("status")).to_contain_text("did not accept the access token")
    await expect(switch).not_to_be_checked()

    await person.page.reload()
    await person.button("Open the settings").click()
    await expect(person.dialog.get_by_role("alert")).to_contain_text("Your pushes have stopped")
    await expect(person.dialog.get_by_label("Topic")).to_have_value("my-topic")
    await switch.check()
    await person.button("Save and send a test push").click()
    await expect(person.dialog.get_by_role("status")).to_contain_text("ntfy took it")
    await expect(switch).to_be_checked()
    await expect(person.page.get_by_role("alert")).to_have_count(0)

    await person.page.evaluate(
        "Object.defineProperty(document, 'hidden', {value: true});document.dispatchEvent(new Event('visibilitychange'))"
    )
    await person.button("Save").click()
    await expect(person.dialog).to_have_count(0)  # The hub has answered a later event, so it knows the tab is hidden.
    await hub.post("general", {"content": "@away hello"})
    await until(lambda: recorder.pushes[-1]["message"] == "@away hello")


async def test_a_tab_that_is_ended_for_being_one_too_many_stays_signed_in(hub, reader):
    for _ in range(256):
        await hub.connect("user-reader")
    await expect(reader.news).to_contain_text("Reload this tab")
    await reader.page.reload()
    await expect(reader.composer).to_be_visible()
