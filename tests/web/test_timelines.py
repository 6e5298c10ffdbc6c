"""Runs every file in fixtures/timelines on the page, judged by the rows that it draws."""

import asyncio
import json
from contextlib import suppress

import pytest
import pytest_asyncio

from meadows.protocol.room_events import room_events
from tests.server.test_timelines import REMOVED, as_first_served, each_timeline, expected, play, write_log
from tests.support.hubs import LocalHub
from tests.support.wire import PATIENCE_SECONDS
from tests.web.visits import post

pytestmark = pytest.mark.asyncio(loop_scope="session")

END = "the end"
DRAWN = """rows => rows.map(row => ({
  id: row.dataset.id,
  removed: !!row.querySelector(".removed"),
  content: row.querySelector(".markdown")?.textContent.trim() ?? "",
  quote: row.querySelector(".quote > :last-child")?.textContent ?? null,
  labels: [...row.querySelectorAll(".label > bdi:first-of-type")].map(name => name.textContent),
  reactions: Object.fromEntries([...row.querySelectorAll(".reaction")].map(
    chip => [chip.firstChild.textContent, chip.title.split(", ").map(name => `user-${name}`).sort()])),
}))"""


@pytest_asyncio.fixture(loop_scope="session")
async def site(tmp_path):
    local = LocalHub(tmp_path / "messages")
    yield local
    await local.close()


def as_drawn(row):
    """The page draws a label's name, and no label on a removed message."""
    quote = "This message was removed." if row["quote"] == REMOVED else row["quote"]
    row = {key: value for key, value in row.items() if key != "closed"}
    return {**row, "quote": quote, "labels": [] if row["removed"] else list(row["labels"])}


async def assert_drawn(person, hub, case):
    """A last message shows that everything before it has been taken in."""
    await post(await hub.connect("user-last"), END)
    await person.row(END).wait_for()
    wanted, drawn = [as_drawn(row) for row in expected(case)], None
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while drawn != wanted:
                drawn = (await person.rows.evaluate_all(DRAWN))[:-1]
    assert drawn == wanted


@each_timeline
async def test_from_the_hubs_page(site, visit, case):
    write_log(site.directory, case)
    await assert_drawn(await (await visit()).sign_in(await site.start(), "reader"), site, case)


@each_timeline
async def test_live(hub, reader, case):
    await play(hub, case)
    await assert_drawn(reader, hub, case)


@each_timeline
@pytest.mark.parametrize("way", ["in a page", "as frames"])
async def test_from_a_later_hub_that_sends_every_record(site, visit, case, way):
    write_log(site.directory, case)
    records, person = as_first_served(site.directory), await visit()

    def carry(page_end):
        def pass_on(frame):
            if not frame.startswith('42/chat,["fetch_history_result"'):
                page_end.send(frame)
                return
            name, page = json.loads(frame.removeprefix("42/chat,"))
            page |= {"messages": records} if way == "in a page" else {"messages": [], "last_seq": 0}
            later = [] if way == "in a page" else [each for record in records for each in frames_for(record)]
            for each in [(name, page), *later]:
                page_end.send(f"42/chat,{json.dumps(each)}")

        page_end.connect_to_server().on_message(pass_on)

    await person.page.route_web_socket("**/socket.io/**", carry)
    await assert_drawn(await person.sign_in(await site.start(), "reader"), site, case)


def frames_for(record):
    if record.get("event") == "label_assigned":
        return [("label_assigned", {**record, "group_id": "general", "subscription_name": "page-labels"})]
    if record.get("event") == "group_created":
        return []
    return room_events(record, "general") or [(record.get("event", "message"), {**record, "group_id": "general"})]
