"""Runs every file in fixtures/timelines on the terminal's conversation."""

from meadows.tui.conversation import Conversation
from tests.server.test_timelines import REMOVED, as_first_served, each_timeline, expected, play, write_log


def row_of(post):
    message, quote = post.message, post.message.quoted_message
    standing = sorted(filter(None, post.reactions.values()))
    return {
        "id": message.id,
        "removed": message.removed,
        "closed": message.closed,
        "content": message.content,
        "quote": quote and (quote.content or (REMOVED if quote.removed else None)),
        "labels": {label.label: label.metadata for _, label, _ in post.labels.values()},
        "reactions": {emoji: [user for each, user in standing if each == emoji] for emoji, _ in standing},
    }


def rows(conversation):
    return [row_of(post) for post in conversation.posts]


@each_timeline
async def test_from_the_hubs_page(site, case):
    write_log(site.directory, case)
    wire, conversation = await (await site.start()).connect("user-ada"), Conversation("general")
    conversation.add_page(await wire.ask("fetch_history", {}, "fetch_history_result"))
    assert rows(conversation) == expected(case)


@each_timeline
def test_record_by_record_and_then_all_again(tmp_path, case):
    write_log(tmp_path / "messages", case)
    conversation = Conversation("general")
    for _ in range(2):
        for record in as_first_served(tmp_path / "messages"):
            conversation.fold(record)
        assert rows(conversation) == expected(case)


@each_timeline
async def test_live(local, terminal, case):
    async with terminal() as ada:
        await ada.app.chat.client.flush()
        await play(local, case)
        await ada.app.chat.client.flush()
        assert rows(ada.app.chat.conversation) == expected(case)
