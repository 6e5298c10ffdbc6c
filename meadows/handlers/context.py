"""What a handler is given, and what it returns."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct

from meadows.events.clock import Clock
from meadows.events.records import EventRecord, GroupCreated, Record
from meadows.events.stream import Stream
from meadows.projections.ahead import Ahead, Found
from meadows.projections.registers import Register
from meadows.projections.state import unknown_group, unknown_message
from meadows.protocol import JWTClaims, Message, Refusal
from meadows.protocol.refusal import shown
from meadows.reader import Audience, may_list

V = TypeVar("V", covariant=True)
T = TypeVar("T")


class LiveFacts(Protocol):
    """The few facts that handlers need and that are not history."""

    @property
    def ntfy_servers(self) -> Collection[str]: ...

    def check_push_refusals(self, user_id: str) -> None:
        """Raises Refusal if ntfy has refused this person too often of late."""

    def connected_bots(self) -> Iterable[JWTClaims]: ...

    def request_answered_by(self, response: Message, is_candidate: Callable[[str, bool], bool]) -> str | None:
        """The message id of the open request with this response's request id.

        `is_candidate` is given a request's message id, and whether it is private.
        """

    def provider_of(self, request_id: str) -> str | None:
        """The bot that may answer a request, by the request's message id."""

    def streamer_of(self, message_id: str) -> str | None: ...

    def is_handle(self, written: str) -> bool:
        """Whether `@written` means a person or a bot."""

    def bot_to_keep_for(self, message: Message, group: GroupCreated) -> str | None:
        """The bot that the message is a command for, if the command must outlive a restart."""

    def tokens_dated_ahead(self, user_id: str) -> tuple[float, ...]:
        """The `iat` of each token that this identity has used before its time."""


class Decision(Struct, Generic[V], frozen=True, gc=False):
    value: V
    """Passed on to the event's reply."""
    stream: Stream | None = None
    """Where the records go. Given without records, it makes the ack wait on what the decision read there."""
    records: Sequence[Record] = ()
    ack: dict[str, Any] | None = None
    is_free: bool = False
    """If they are small, the records do not count against the sender's write allowance."""


NOTHING = Decision(None)


class Context(Struct, gc=False):
    sender: JWTClaims
    history: Ahead
    clock: Clock
    live: LiveFacts
    username: str | None = None
    bot_name: str | None = None
    """One of these two is the sender's name, as each of its messages has it."""

    def __post_init__(self) -> None:
        if self.sender.is_bot:
            self.bot_name = self.sender.name
        else:
            self.username = self.sender.name

    def may(self, permission: str) -> bool:
        return permission in self.sender.permissions

    def require(self, permission: str, purpose: str) -> None:
        if not self.may(permission):
            raise Refusal("forbidden", f"{purpose} needs the {permission} permission. Ask for a token with it.")

    def group(self, group_id: str) -> Stream:
        """Raises Refusal unless the group exists for the sender."""
        return self.opened_group(group_id)[0]

    def opened_group(self, group_id: str) -> tuple[Stream, GroupCreated]:
        stream, opening = self.history.group(group_id)
        if opening.private and not self._audience(group_id, True, None).includes(self.sender.sub):
            raise unknown_group(group_id)
        return stream, opening

    def listed_group(self, group_id: str) -> tuple[Stream, GroupCreated]:
        """The same, but a moderator also knows of private groups."""
        stream, opening = self.history.group(group_id)
        if not may_list(self.sender, opening, is_member=self.history.is_member(group_id, self.sender.sub)):
            raise unknown_group(group_id)
        return stream, opening

    def message(self, message_id: str) -> Found:
        """One that the sender can label, quote, react to or answer. Raises Refusal."""
        found = self.history.find(message_id)
        if found is None or not found.is_message or ((found.is_in_private or found.only) and not self.sees(found)):
            raise unknown_message(message_id)
        return found

    def sees(self, found: Found) -> bool:
        return self._audience(found.group_id, found.is_in_private, found.only).includes(self.sender.sub)

    def check_known(self, user_id: str) -> None:
        """Or a slip of the pen would leave something private to whoever is given that name next."""
        state = self.history.state
        if not (
            state.has_seen(user_id)
            or self.history.value(state.invites, user_id) is not None
            or user_id == self.sender.sub
        ):
            raise Refusal(
                "unknown_user", f"Nobody has been invited or has signed in as {shown(user_id)}. Check the spelling."
            )

    def to_register(
        self, value: T, register: Register[Any, Any], *events: EventRecord, ack: dict[str, Any] | None = None
    ) -> Decision[T]:
        return Decision(value, register.stream, self.history.records_for(register, *events), ack)

    def _audience(self, group_id: str, is_private: bool, only: list[str] | None) -> Audience:
        """As far as the sender is concerned. Its own joining or leaving counts even while that is pending."""
        if not is_private:
            return Audience(None, only)
        return Audience([self.sender.sub] if self.history.is_member(group_id, self.sender.sub) else [], only)
