"""The other hubs' connections, as far as routing here depends on them.

Each has a session here with no wire, to which the same replies are applied in the same order as at its own hub. So
every hub picks the same connection for a command, a call or a queue's record, and only the one that holds it sends.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count

import msgspec

from meadows.handlers.subscriptions import Accepted
from meadows.jsonlogic import Predicate
from meadows.protocol import EventName, JWTClaims, JWTRole, Refusal
from meadows.protocol.commands import Named, Subscribe
from meadows.server.cluster.commits import Arrived, Did, HubLeft, Left, Notice, Told, encode
from meadows.server.cluster.database import Fact
from meadows.server.hub import Hub
from meadows.server.session import NoWire, Session
from meadows.server.ticket import Ticket

_SUBSCRIBE, _UNSUBSCRIBE = EventName.REGISTER_LABEL_SUBSCRIPTION, EventName.UNREGISTER_LABEL_SUBSCRIPTION
_STANDING = (EventName.REGISTER_BOT, EventName.SET_PRESENCE)
_PASSING = (EventName.TYPING, EventName.STREAM_MESSAGE)


class Mirror(Session):
    is_remote = True

    def send(self, frame: bytes) -> None:
        pass


class Mirrors:
    def __init__(self, hub: Hub, own_id: str) -> None:
        self.sender = Mirror(NoWire(), hub.router.outboxes)
        """It stands for whoever sent a record to another hub."""
        hub.assume(self.sender, JWTClaims(sub="", role=JWTRole.USER, exp=0, unlimited=True))
        self._hub = hub
        self._own_id = own_id
        self._numbers = count()
        self._by_key: dict[str, Mirror] = {}
        names = (*_STANDING, *_PASSING, _SUBSCRIBE, _UNSUBSCRIBE)
        self._events = {hub.operations.by_name[each.encode()]: each for each in names}

    def arrival(self, session: Session) -> Arrived:
        session.key = session.key or f"{self._own_id}/{next(self._numbers)}"
        return Arrived(session.key, session.claims, session.is_hidden)

    def is_mirrored(self, ticket: Ticket) -> bool:
        """People only watch calls, so their subscriptions matter elsewhere only in a queue."""
        if not (ticket.operation in self._events and ticket.session and ticket.session.context):
            return False
        command = ticket.command
        if not isinstance(command, Subscribe) or command.queue or ticket.session.claims.is_bot:
            return True
        replaced = self._hub.router.subscribers.named(ticket.session, command.name)
        return bool(replaced and replaced.queue)

    def notice_of(self, ticket: Ticket) -> Did:
        assert ticket.session and ticket.operation
        return Did(ticket.session.key, self._events[ticket.operation], msgspec.json.encode(ticket.command))

    def apply(self, notice: Notice) -> None:
        """A notice may come twice, since a hub sends its own again when it does not know what became of a commit."""
        hub = self._hub
        match notice:
            case Arrived(key, claims, is_hidden) if key not in self._by_key:
                mirror = self._by_key[key] = Mirror(NoWire(), hub.router.outboxes)
                mirror.key, mirror.is_hidden = key, is_hidden
                hub.assume(mirror, msgspec.structs.replace(claims, unlimited=True))
                hub.router.rooms.arrive(mirror)
                if claims.is_bot:
                    hub.live.bots[mirror] = None
            case Did(key) if key in self._by_key:
                with suppress(Refusal):  # It has been refused at its own hub too.
                    self._repeat(self._by_key[key], notice)
            case Left(key) if key in self._by_key:
                hub.disconnect(self._by_key.pop(key))
            case HubLeft(gone):
                for key in [each for each in self._by_key if each.startswith(f"{gone}/")]:
                    hub.disconnect(self._by_key.pop(key))
            case Told(user_id, group_id, frame):
                for connection in hub.router.rooms.online.get(user_id, ()):
                    if connection.reader.knows_of(group_id):
                        connection.send(frame)

    def _repeat(self, mirror: Mirror, notice: Did) -> None:
        operation = self._hub.operations.by_name[notice.event.encode()]
        command, value = operation.decoder.decode(notice.payload), None
        if isinstance(command, Subscribe):
            command.window, value = None, Accepted(Predicate(command.predicate), self._hub.clock.now(), None)
        assert operation.reply
        operation.reply(mirror, command, value)


def facts_from(notice: Notice) -> Iterator[Fact]:
    """How a notice changes what a hub that starts later must be told."""
    match notice:
        case Arrived(key):
            yield Fact(key, "", encode(notice))
        case Did(key, event) if event in _STANDING:
            yield Fact(key, event, encode(notice))
        case Did(key, event, payload) if event in (_SUBSCRIBE, _UNSUBSCRIBE):
            topic = f"subscription {msgspec.json.decode(payload, type=Named).name.encode().hex()}"
            yield Fact(key, topic, None)  # One that is registered again goes to the end of the order.
            if event == _SUBSCRIBE:
                yield Fact(key, topic, encode(notice))
        case Left(key):
            yield Fact(key, None, None)
        case HubLeft(gone):
            yield Fact(None, gone, None)
