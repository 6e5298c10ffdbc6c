"""Reading the log."""

from typing import Any

import msgspec

from meadows.protocol import EventName
from meadows.protocol.commands import FetchAnswers, FetchHistory, FetchMemory, FetchMessages, RequestId
from meadows.protocol.numbers import quote_long_integers
from meadows.reader import Page
from meadows.routing import frames
from meadows.server.replies.outcome import Ack, Outcome, once_read
from meadows.server.session import Session


def fetch_history(session: Session, command: FetchHistory, _: None) -> Outcome:
    return _send(session, EventName.FETCH_HISTORY_RESULT, command.request_id, session.reader.history(command))


def fetch_messages(session: Session, command: FetchMessages, _: None) -> Outcome:
    page = session.reader.messages(command.group_id, command.message_ids)
    return _send(session, EventName.FETCH_MESSAGES_RESULT, command.request_id, page)


def fetch_answers(session: Session, command: FetchAnswers, _: None) -> Outcome:
    page = session.reader.answers(command.message_id, command.after)
    return _send(session, EventName.FETCH_ANSWERS_RESULT, command.request_id, page)


def fetch_memory(session: Session, command: FetchMemory, _: None) -> Ack:
    group_id, seq = (command.after or ":0").split(":")
    found, has_more = session.reader.memory((group_id, int(seq)))
    entries = [{"group_id": group_id, "key": each.key, "value": each.value} for group_id, each in found]
    return {
        "entries": msgspec.Raw(quote_long_integers(frames.to_json(entries))),
        **({"next": f"{found[-1][0]}:{found[-1][1].seq}"} if has_more else {}),
    }


def payload_of(page: Page) -> dict[str, Any]:
    return {
        "group_id": page.group_id,
        "messages": frames.array(page.lines),
        "has_more": page.next is not None,
        "last_seq": page.last_seq,
        "timestamp": page.timestamp,
        **({} if page.next is None else {"next": page.next}),
        **({} if page.rewound_to is None else {"rewound_to": page.rewound_to}),
    }


def _send(session: Session, event: EventName, request_id: RequestId, page: Page) -> Outcome:
    return once_read(page, lambda page: session.emit(event, {"request_id": request_id, **payload_of(page)}))
