"""Asking the hub for what no live frame has told of."""

from collections.abc import Callable

from meadows.client import MeadowClient
from meadows.protocol import EventName
from meadows.protocol.positions import Position
from meadows.tui.conversation import Conversation


async def rewound_to(client: MeadowClient, group_id: str, position: Position) -> int | None:
    """None if the position is in the group's history. Otherwise the last seq that the two histories share."""
    query = {"group_id": group_id, "after": position.seq, "as_of": position.timestamp, "before": 0}
    seq: int | None = (await client.fetch(EventName.FETCH_HISTORY, **query)).get("rewound_to")
    return seq


async def fold_missed(
    client: MeadowClient, conversation: Conversation, after: int, changed: Callable[[], None]
) -> None:
    """The client resumes messages and reactions by itself, but not labels."""
    async for record in client.history(conversation.group_id, after=after):
        conversation.fold(record)
        changed()


async def refresh_quotes(client: MeadowClient, conversation: Conversation) -> None:
    """A quoted message may be in another group, so this group's history need not show that it has gone."""
    quoting = [
        post.message.id
        for post in conversation.posts
        if (quote := post.message.quoted_message) and quote.content and quote.id not in conversation.by_id
    ]
    for record in await client.fetch_messages(quoting, conversation.group_id):
        if "event" not in record:
            conversation.fold(record)
