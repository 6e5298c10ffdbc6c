import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_hook_is_made_used_and_deleted(hub, visit, reader):
    maker = await (await visit()).sign_in(hub, "maker", "bot-invite")
    await expect(reader.button("Hooks")).to_have_count(0)
    await maker.button("Hooks").click()
    await maker.dialog.get_by_label("Name").fill("ci")
    await maker.button("Create hook").click()
    address = await maker.dialog.get_by_label("Address of ci").input_value()
    await maker.button("Done").click()

    async def post():
        body = {"text": "*Built* <https://ci.example/7|run 7> &lt;img src=x&gt; [a](https://bad.example)"}
        async with hub.http.post(address, json=body) as response:
            return response.status

    assert await post() == 200
    text = reader.row("Built").locator(".markdown")
    await expect(text.locator("strong")).to_have_text("Built")
    await expect(text.get_by_role("link")).to_have_text(["run 7", "https://bad.example"])
    await expect(text).to_contain_text("<img src=x> [a](https://bad.example)")

    await maker.button("Hooks").click()
    await maker.button("Delete ci").click()
    await maker.button("Delete hook").click()
    await expect(maker.dialog).to_have_count(0)
    assert await post() == 404
