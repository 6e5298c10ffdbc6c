"""The facts that handlers need and that are not history."""

from collections.abc import Callable, Collection, Iterable

from meadows.events.records import GroupCreated
from meadows.protocol import JWTClaims, Message
from meadows.routing.connection import Connection
from meadows.routing.router import Router
from meadows.server.gate import Gate
from meadows.server.ntfy import Notifier


class Live:
    def __init__(self, router: Router, gate: Gate, notifier: Notifier, ntfy_servers: Collection[str]) -> None:
        self.bots: dict[Connection, None] = {}
        self.ntfy_servers = ntfy_servers
        self._router = router
        self._gate = gate
        self._notifier = notifier

    def check_push_refusals(self, user_id: str) -> None:
        self._notifier.check_refusals(user_id)

    def connected_bots(self) -> Iterable[JWTClaims]:
        return (bot.claims for bot in self.bots)

    def request_answered_by(self, response: Message, is_candidate: Callable[[str, bool], bool]) -> str | None:
        return self._router.calls.answered_by(response, is_candidate)

    def provider_of(self, request_id: str) -> str | None:
        return self._router.provider_of(request_id)

    def streamer_of(self, message_id: str) -> str | None:
        return self._router.streams.owner_of(message_id)

    def is_handle(self, written: str) -> bool:
        return self._router.bots.is_handle(written)

    def bot_to_keep_for(self, message: Message, group: GroupCreated) -> str | None:
        return self._router.inboxes.bot_to_keep_for(message, group)

    def tokens_dated_ahead(self, user_id: str) -> tuple[float, ...]:
        return self._gate.dated_ahead(user_id)
