"""Joining, leaving, listing, typing and streaming."""

import time

from meadows.protocol import EventName, Refusal
from meadows.protocol.commands import Command, FetchHistory, InGroup, JoinGroup, NamedGroup, StreamMessage
from meadows.reader import Page
from meadows.routing import frames
from meadows.routing.room import Room
from meadows.routing.router import Router
from meadows.server.replies.history import payload_of
from meadows.server.replies.outcome import Ack, Outcome, once_read
from meadows.server.session import Session
from meadows.server.shares import PIECE_BYTES


class GroupReplies:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._rooms = router.rooms

    def list_groups(self, session: Session, command: Command, _: None) -> None:
        session.emit(EventName.GROUP_LIST, {"groups": self._router.group_lists.of(session.claims)})

    def joined(self, session: Session, command: JoinGroup, _: None) -> Outcome:
        room = self._rooms[session.reader.group(command.group_id).id]
        if session not in room.listeners and not session.closed:
            raise Refusal("storage_failed", "The server could not store your joining. Try again later.")
        return show_room(session, room, FetchHistory(group_id=room.id, after=command.after, as_of=command.as_of))

    def left(self, session: Session, command: NamedGroup, was_member: bool) -> None:
        if not was_member:  # Otherwise routing has told each of this identity's connections.
            session.emit(EventName.LEFT_GROUP, {"group_id": command.group_id})

    def typing(self, session: Session, command: InGroup, _: None) -> None:
        room, now = self._rooms[session.reader.group(command.group_id).id], time.monotonic()
        if now - session.typed_at >= 1:
            session.typed_at = now
            payload = {"user_id": session.claims.sub, "username": session.claims.name, "group_id": room.id}
            others = [connection for connection in room.listeners if connection is not session]
            self._router.outboxes.broadcast(others, frames.event(EventName.USER_TYPING, payload))

    def stream(self, session: Session, command: StreamMessage, _: None) -> None:
        self._router.streams.add(session, self._rooms[session.reader.group(command.group_id).id], command)
        session.is_slowed = session.share.spend(len(command.text) + PIECE_BYTES)


def show_room(session: Session, room: Room, query: FetchHistory, ack: Ack = None, *, brief: bool = False) -> Outcome:
    members = room.member_list()

    def answer(page: Page) -> Ack:
        thread = frames.array(page.envelopes)
        session.emit(EventName.JOINED_GROUP, {**payload_of(page), "members": members, "thread": thread})
        return ack

    return once_read(session.reader.history(query, brief=brief), answer)
