"""Carrying out a moderator's orders that reach over many logs."""

import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Any

from meadows.erasure.erasing import Erased
from meadows.events.records import ErasureOrdered
from meadows.protocol import EventName, Message, Refusal, limits
from meadows.protocol.commands import AboutMessage, Command, Erase, Purge, RemoveReaction
from meadows.routing.rooms import Rooms
from meadows.server.replies.outcome import Ack, Later
from meadows.server.session import NoWire, Session


class _Deputy(Session):
    """Sends the single removals in the moderator's name, so that each is decided, stored and routed like any other."""

    def __init__(self, moderator: Session) -> None:
        super().__init__(NoWire(), moderator.outboxes)
        self.claims, self.reader, self.context = moderator.claims, moderator.reader, moderator.context
        self.share = moderator.share
        self.removed = 0
        self.failure: Refusal | None = None

    def succeed(self, ack_id: bytes, result: dict[str, Any]) -> None:
        self.removed += "seq" in result

    def refuse(self, ack_id: bytes, refusal: Refusal, *, signing_in: bool = False) -> None:
        if refusal.code != "unknown_message":  # That means that its group has just been deleted.
            self.failure = refusal


class ModerationReplies:
    def __init__(
        self,
        rooms: Rooms,
        submit: Callable[[Session, EventName, Command], None],
        erase: Callable[[ErasureOrdered, bool], Awaitable[Erased]],
    ) -> None:
        self._rooms = rooms
        self._submit = submit
        self._erase = erase

    def purge(self, session: Session, command: Purge, _: None) -> Later[int]:
        return Later(self._purge(_Deputy(session), command), lambda removed: {"removed": removed})

    def erase(self, session: Session, command: Erase, order: ErasureOrdered) -> Later[Erased]:
        def answer(result: Erased) -> Ack:
            result.check_found(order)
            # What was made in a group that the moderator is not in is counted, but it is not said where.
            known = [each for each in result.derived if session.reader.knows_of(each.group_id)]
            listed = [{key: value for key, value in each._asdict().items() if value} for each in known]
            counts = {"erased": result.messages, "derived_count": len(result.derived)}
            return {**counts, "derived": listed[: limits.DERIVED_LISTED]}

        return Later(self._erase(order, command.dry_run), answer)

    async def _purge(self, deputy: _Deputy, command: Purge) -> int:
        reader, theirs = deputy.reader, set[str]()
        since = datetime.fromtimestamp(time.time() - command.seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        for group_id in [command.group_id] if command.group_id else list(self._rooms):
            if not reader.knows_of(group_id):
                continue
            seq, end = reader.last_before(group_id, since), reader.group(group_id).last_seq
            while seq < end and reader.knows_of(group_id) and not deputy.failure:
                records, seq = await reader.replay(group_id, seq, reactions_too=True)
                for message in [each.record for each in records]:
                    if isinstance(message, Message) and (
                        message.user_id == command.user_id or _echoes(message, theirs)
                    ):
                        theirs.add(message.id)
                        if not message.removed:
                            self._submit(deputy, *_removal_of(message))
                            await deputy.wait_for_room()
        await deputy.wait_for_room(below=1)
        if deputy.failure:
            raise deputy.failure
        return deputy.removed


def _echoes(message: Message, theirs: set[str]) -> bool:
    """Or a flooder could have a bot say it for them."""
    return bool(message.quoted_message and message.quoted_message.id in theirs and message.user_id.startswith("bot-"))


def _removal_of(message: Message) -> tuple[EventName, Command]:
    if message.target_message_id is None:
        return EventName.REMOVE_MESSAGE, AboutMessage(message_id=message.id)
    reaction = {"emoji": message.emoji or "", "target_message_id": message.target_message_id}
    return EventName.REMOVE_REACTION, RemoveReaction(**reaction, user_id=message.user_id)
