"""Joining, leaving, listing and typing."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import msgspec

from meadows.handlers import Decision
from meadows.projections import pages
from meadows.projections.group import Group
from meadows.protocol import EventName, Refusal
from meadows.protocol.commands import Command, CreateGroup, FetchHistory, InGroup, JoinGroup, NamedGroup
from meadows.routing import frames
from meadows.routing.rooms import Room
from meadows.server.replies.history import page_for, room_named
from meadows.server.session import Session

if TYPE_CHECKING:
    from meadows.server.hub import Hub


def created(hub: Hub, session: Session, command: CreateGroup, decision: Decision) -> None:
    if isinstance(decision.book, Group):
        hub.router.tell_everyone(EventName.GROUP_CREATED, msgspec.Raw(hub.router.rooms[decision.book.id].summary))
        hub.router.rooms.announce_listing()


def list_groups(hub: Hub, session: Session, command: Command, decision: Decision) -> None:
    session.emit(EventName.GROUP_LIST, {"groups": hub.router.rooms.listing()})


def joined(hub: Hub, session: Session, command: JoinGroup, decision: Decision) -> None:
    room = room_named(hub, command.group_id)
    if session not in room.listeners and not session.closed:
        raise Refusal("storage_failed", "The server could not store your joining. Try again later.")
    show_room(session, room, command.after)


def show_room(session: Session, room: Room, after: int | None = None) -> None:
    page = page_for(room, FetchHistory(after=after))
    lines = pages.lines(room.group, page.seqs, room.last_seq)
    is_envelope = room.group.timeline.is_envelope
    payload = {
        "group_id": room.id,
        "members": room.member_list(),
        "messages": frames.array(lines),
        "thread": frames.array(line for seq, line in zip(page.seqs, lines, strict=True) if is_envelope(seq)),
        "has_more": page.has_more,
        "last_seq": room.last_seq,
    }
    session.emit(EventName.JOINED_GROUP, payload)


def left(hub: Hub, session: Session, command: NamedGroup, decision: Decision) -> None:
    told = hub.router.rooms.online.get(session.claims.sub, []) if decision.records else [session]
    for connection in told:
        connection.emit(EventName.LEFT_GROUP, {"group_id": command.group_id})


def typing(hub: Hub, session: Session, command: InGroup, decision: Decision) -> None:
    room, now = room_named(hub, command.group_id), time.monotonic()
    if now - session.typed_at >= 1:
        session.typed_at = now
        payload = {"user_id": session.claims.sub, "username": session.claims.name, "group_id": room.id}
        others = [connection for connection in room.listeners if connection is not session]
        hub.router.postbox.broadcast(others, frames.event(EventName.USER_TYPING, payload))
