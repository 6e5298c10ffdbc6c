from playwright.async_api import expect


async def test_a_hook_is_made_used_and_deleted(hub, visit):
    maker = await (await visit()).sign_in(hub, "maker", "bot-invite")
    await maker.button("Create a group").click()
    await maker.dialog.get_by_label("Name").fill("日本語 A")
    await maker.button("Create").click()
    await expect(maker.page.get_by_role("heading", level=1)).to_have_text("日本語 A")
    await maker.button("Hooks").click()
    await expect(maker.dialog.locator("option:checked")).to_have_text("日本語 A")
    await maker.dialog.get_by_label("Name").fill("ci")
    await maker.button("Create hook").click()
    address = await maker.dialog.get_by_label("Address of ci").input_value()
    await maker.button("Done").click()

    async def post():
        body = {"text": "*Built* <https://ci.example/7|run 7> &lt;img src=x&gt; [a](https://bad.example)"}
        async with hub.http.post(address, json=body) as response:
            return response.status

    assert await post() == 200
    text = maker.row("Built").locator(".markdown")
    await expect(text.locator("strong")).to_have_text("Built")
    await expect(text.get_by_role("link")).to_have_text(["run 7", "https://bad.example"])
    await expect(text).to_contain_text("<img src=x> [a](https://bad.example)")

    await maker.button("Hooks").click()
    await expect(maker.dialog.get_by_role("listitem")).to_contain_text("#日本語 A")
    await maker.button("Delete ci").click()
    await maker.button("Delete hook").click()
    await expect(maker.dialog).to_have_count(0)
    assert await post() == 404
