import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "integrations.md"


async def test_the_pager_on_the_page_answers_an_alert(local):
    names = {"__name__": "pager_bot"}
    exec(re.search(r"```python\n(# pager_bot.py.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1], names)
    await names["bot"].start(local.url, local.token("bot-pager"))
    try:
        maker = await local.connect("user-maker", "bot-invite")
        path = (await maker.do("create_hook", {"group_id": "general", "name": "alerts"}))["path"]
        async with local.http.post(local.url + path, json={"status": "firing", "alerts": [{}, {}]}):
            assert (await maker.next("message"))["type"] == "webhook"
            assert (await maker.next("message"))["content"] == "@oncall 2 firing"
    finally:
        await names["bot"].client.disconnect()
