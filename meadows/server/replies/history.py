"""Reading the log."""

from typing import Any

from meadows.protocol import EventName
from meadows.protocol.commands import FetchHistory, FetchMessages, FetchTrace, RequestId
from meadows.reader import Page
from meadows.routing import frames
from meadows.server.replies.outcome import Ack, Later, once_read
from meadows.server.session import Session


def fetch_history(session: Session, command: FetchHistory, _: None) -> Ack | Later:
    return _send(session, EventName.FETCH_HISTORY_RESULT, command.request_id, session.reader.history(command))


def fetch_messages(session: Session, command: FetchMessages, _: None) -> Ack | Later:
    page = session.reader.messages(command.group_id, command.message_ids)
    return _send(session, EventName.FETCH_MESSAGES_RESULT, command.request_id, page)


def fetch_trace(session: Session, command: FetchTrace, _: None) -> Ack | Later:
    return _send(session, EventName.FETCH_TRACE_RESULT, command.request_id, session.reader.trace(command.message_id))


def payload_of(page: Page) -> dict[str, Any]:
    return {
        "group_id": page.group_id,
        "messages": frames.array(page.lines),
        "has_more": page.has_more,
        "last_seq": page.last_seq,
        "timestamp": page.timestamp,
        **({} if page.rewound_to is None else {"rewound_to": page.rewound_to}),
    }


def _send(session: Session, event: EventName, request_id: RequestId, page: Page) -> Ack | Later:
    return once_read(page, lambda page: session.emit(event, {"request_id": request_id, **payload_of(page)}))
