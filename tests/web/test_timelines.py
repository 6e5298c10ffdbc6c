"""Runs every file in fixtures/timelines on the page, judged by the rows that it draws."""

import asyncio
import json
import shutil
from contextlib import suppress

from meadows.protocol.room_events import room_events
from tests.server.test_timelines import REMOVED, as_first_served, each_timeline, expected, play, write_log
from tests.support.wire import PATIENCE_SECONDS
from tests.web.posting import post

END = "the end"
PAGE = "fetch_history_result"
DRAWN = """rows => rows.map(row => ({
  id: row.dataset.id,
  removed: !!row.querySelector(".removed"),
  content: row.querySelector(".markdown")?.textContent.trim() ?? "",
  quote: row.querySelector(".quote > :last-child")?.textContent ?? null,
  labels: [...row.querySelectorAll(".label > bdi:first-of-type")].map(name => name.textContent),
  reactions: Object.fromEntries([...row.querySelectorAll(".reaction")].map(
    chip => [chip.firstChild.textContent, chip.title.split(", ").map(name => `user-${name}`).sort()])),
}))"""


def as_drawn(row):
    """The page draws a label's name, and no label on a removed message."""
    quote = "This message was removed." if row["quote"] == REMOVED else row["quote"]
    row = {key: value for key, value in row.items() if key != "closed"}
    return {**row, "quote": quote, "labels": [] if row["removed"] else list(row["labels"])}


async def assert_drawn(person, hub, case, way="live"):
    """A last message shows that everything before it has been taken in."""
    await post(await hub.connect("user-last"), END)
    await person.row(END).wait_for()
    wanted, drawn = [as_drawn(row) for row in expected(case)], None
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while drawn != wanted:
                drawn = (await person.rows.evaluate_all(DRAWN))[:-1]
    assert drawn == wanted, way


@each_timeline
async def test_live(hub, reader, case):
    await play(hub, case)
    await assert_drawn(reader, hub, case)


@each_timeline
async def test_from_the_log(hub, visit, case):
    """First as this hub serves it, then as a later one might, which holds no record back."""
    person = await visit()
    ways = {
        "as served": lambda page: [(PAGE, page)],
        "every record in a page": lambda page: [(PAGE, page | {"messages": records})],
        "every record as a frame": lambda page: [
            (PAGE, page | {"messages": [], "last_seq": 0}),
            *(frame for record in records for frame in frames_for(record)),
        ],
    }

    def rewrite(frame):
        if not frame.startswith(f'42/chat,["{PAGE}"'):
            return [frame]
        _, page = json.loads(frame.removeprefix("42/chat,"))
        return [f"42/chat,{json.dumps(each)}" for each in ways[way](page)]

    await person.relay_frames(rewrite)
    for way in ways:
        await person.page.goto("about:blank")
        await hub.stop()
        shutil.rmtree(hub.directory)
        write_log(hub.directory, case)
        records = as_first_served(hub.directory)
        await hub.start()
        await assert_drawn(await person.sign_in(hub, "reader"), hub, case, way)


def frames_for(record):
    if record.get("event") == "label_assigned":
        return [("label_assigned", {**record, "group_id": "general", "subscription_name": "page-labels"})]
    if record.get("event") == "group_created":
        return []
    return room_events(record, "general") or [(record.get("event", "message"), {**record, "group_id": "general"})]
