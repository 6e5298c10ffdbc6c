"""Reading the log."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from meadows.handlers import Decision
from meadows.projections import pages
from meadows.projections.state import unknown_message
from meadows.protocol import EventName
from meadows.protocol.commands import FetchHistory, FetchMessages, FetchTrace, RequestId
from meadows.protocol.names import GENERAL
from meadows.routing import frames
from meadows.routing.rooms import Room
from meadows.server.session import Session

if TYPE_CHECKING:
    from meadows.server.hub import Hub


def room_named(hub: Hub, group_id: str | None) -> Room:
    if (room := hub.router.rooms.get(group_id or GENERAL)) is None:
        raise hub.state.missing_group(group_id or GENERAL)
    return room


def page_for(room: Room, query: FetchHistory) -> pages.Page:
    end = room.last_seq + 1 if query.before is None else min(query.before, room.last_seq + 1)
    if query.after is None:
        return pages.page_before(room.group, end, room.last_seq, query.limit, hidden_too=query.all)
    return pages.page_after(room.group, query.after, end - 1, query.limit, hidden_too=query.all)


def fetch_history(hub: Hub, session: Session, command: FetchHistory, decision: Decision) -> None:
    room = room_named(hub, command.group_id)
    session.emit(EventName.FETCH_HISTORY_RESULT, _result(room, page_for(room, command), command.request_id))


def fetch_messages(hub: Hub, session: Session, command: FetchMessages, decision: Decision) -> None:
    room = room_named(hub, command.group_id)
    page = pages.with_labels(room.group, command.message_ids, room.last_seq)
    session.emit(EventName.FETCH_MESSAGES_RESULT, _result(room, page, command.request_id))


def fetch_trace(hub: Hub, session: Session, command: FetchTrace, decision: Decision) -> None:
    group, seq = hub.state.target(command.message_id)
    room = hub.router.rooms.get(group.id)
    if room is None or seq > room.last_seq:
        raise unknown_message(command.message_id)
    page = pages.trace(group, seq, room.last_seq)
    session.emit(EventName.FETCH_TRACE_RESULT, _result(room, page, command.request_id))


def _result(room: Room, page: pages.Page, request_id: RequestId) -> dict[str, Any]:
    return {
        "request_id": request_id,
        "group_id": room.id,
        "messages": frames.array(pages.lines(room.group, page.seqs, room.last_seq)),
        "has_more": page.has_more,
        "last_seq": room.last_seq,
    }
