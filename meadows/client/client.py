"""`MeadowClient`: what people's programs and bots alike use to talk to a hub."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Hashable, Iterable, Iterator
from typing import Any, Literal, Self, TypeVar, overload

import msgspec

from meadows.client import credentials, registry, searching
from meadows.client.audiences import Audiences
from meadows.client.calls import Call
from meadows.client.core import Core
from meadows.client.cursors import WINDOW, Progress
from meadows.client.envelopes import (
    Answer,
    Payload,
    Recipients,
    bot_id,
    chat_envelope,
    identities_of,
    identity_of,
    plain,
    request_envelope,
)
from meadows.client.listeners import Listener
from meadows.client.outbox import Interceptor, Lane, Log, Outgoing, all_finished
from meadows.client.receipts import Receipt
from meadows.client.running import Delivery, Handler
from meadows.client.stamping import name_cause, outgoing
from meadows.client.streaming import Pieces, Stream, is_stream
from meadows.protocol import EventName, JWTClaims, Message, Refusal, limits
from meadows.protocol.names import GENERAL

F = TypeVar("F", bound=Callable[..., Any])
Start = Literal["now", "start"] | dict[str, int]

_ENVELOPES = frozenset({EventName.MESSAGE, EventName.BOT_RESPONSE, EventName.FORM_SUBMISSION})
_PASSING = frozenset({EventName.TYPING, EventName.FETCH_MEMORY})
_ROOM_SECONDS = 0.1

logger = logging.getLogger("meadows.client")


def _to_logger(message: str, level: str) -> None:
    logger.log(logging.getLevelNamesMapping()[level], "%s", message)


class MeadowClient:
    """Waits for the hub, reconnects after any loss, registers again, resends, and resumes its groups.

    The methods that are not `async` may be called from any thread, and before `connect`.
    """

    def __init__(
        self,
        server_url: str | None = None,
        token: str | None = None,
        claims: JWTClaims | None = None,
        *,
        jwt_secret: bytes = b"",
        log: Log = _to_logger,
    ) -> None:
        if jwt_secret and not token:
            token = credentials.signed(claims, jwt_secret)
        self.server_url = server_url
        self.token = token
        self.claims = claims or credentials.claims_in(token or "")
        """Who the token says we are."""
        self.log = log
        self._core = Core(log)
        self.audiences: Audiences = self._core.audiences

    @property
    def id(self) -> str:
        """`user-NAME` or `bot-NAME`, once there is a token."""
        return self.claims.sub if self.claims else "client"

    @property
    def connected(self) -> bool:
        return self._core.connected

    authenticated = connected

    @property
    def closed(self) -> bool:
        return self._core.ended.done

    @property
    def groups(self) -> Collection[str]:
        """Those that it is a member of."""
        return self._core.resumer.seen.keys()

    @property
    def progress(self) -> Progress | None:
        """How far its subscriptions have come through history, if any of them reads it."""
        return self._core.registry.progress

    @property
    def activity(self) -> int | None:
        """How many events it has ever sent, or None while a handler is at work or a send is unconfirmed."""
        return None if self._core.is_busy else self._core.outbox.total

    @property
    def occasion(self) -> Payload | None:
        """The frame that the calling handler was started for."""
        return run.frame if (run := self._core.runner.current) else None

    @property
    def is_backfill(self) -> bool:
        """Whether the calling handler was started for history, or for a label that was made from history."""
        return bool((run := self._core.runner.current) and run.delivery.is_backfill)

    def open(self) -> None:
        """Begins to connect, on the running event loop. A client that has disconnected takes sends again."""
        url, token = credentials.hub_url(self.server_url), credentials.given_token(self.token)
        if not token:
            raise Refusal("no_token", "There is no token. Pass token=, or set MEADOWS_JWT_TOKEN.")
        self.server_url, self.claims = url, credentials.claims_in(token) or self.claims
        self._core.open(url, token)

    async def connect(self, timeout: float | None = None) -> None:
        """Returns once signed in and registered. Raises Refusal for a bad token, or once `timeout` has passed."""
        self.open()
        try:
            async with asyncio.timeout(timeout):
                await self._core.ready
        except TimeoutError:
            trouble = self._core.connection and self._core.connection.trouble
            await self._core.close()
            raise Refusal(
                "unreachable", f"There is no hub at {self.server_url}: {trouble}. Check the address."
            ) from None
        except asyncio.CancelledError:
            await self._core.close()
            raise

    async def disconnect(self, grace: float = 0) -> None:
        """Gives running handlers `grace` seconds, and what has been sent a few to be stored, and hangs up."""
        await self._core.close(grace)

    async def wait(self) -> None:
        """Until `disconnect`. Raises Refusal if the token expires or is revoked."""
        await self._core.ended

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.disconnect()

    @overload
    def on(self, event: str, handler: F, *, inline: bool = False) -> F: ...
    @overload
    def on(self, event: str, *, inline: bool = False) -> Callable[[F], F]: ...
    def on(self, event: str, handler: F | None = None, *, inline: bool = False) -> F | Callable[[F], F]:
        """Calls the handler with each such event's payload. Also a decorator.

        An `async def` runs as a task and a plain `def` in a thread, so that it may block. With `inline`, a plain
        one is called on the event loop as the frame is read, and must be quick.
        """
        register: Callable[[F], F] = self._on(event, None, inline)
        return register if handler is None else register(handler)

    def on_connect(self, handler: F, *, inline: bool = False) -> F:
        """Called with no arguments, each time the client has signed in and registered."""
        return self.on("connect", handler, inline=inline)

    def on_disconnect(self, handler: F, *, inline: bool = False) -> F:
        return self.on("disconnect", handler, inline=inline)

    def on_label_assigned(self, name: str, *, inline: bool = False) -> Callable[[F], F]:
        """A decorator for the `label_assigned` events of one subscription."""
        return self._on(EventName.LABEL_ASSIGNED, name, inline)

    def on_subscribed_message(self, name: str, *, inline: bool = False) -> Callable[[F], F]:
        """A decorator for the `message` events of one subscription."""
        return self._on(EventName.MESSAGE, name, inline)

    def listen(self, event: str, listener: Listener, subscription: str | None = None) -> None:
        """Calls the listener on the event loop with each such frame and its Delivery, on which it can start work."""
        self._core.listeners.add((str(event), subscription) if subscription is not None else str(event), listener)

    def before_hearing(self, prepare: Callable[[], Awaitable[None]]) -> None:
        """Awaits this on each connection and on being added to a group, before any handler hears more."""
        self._core.recall = prepare

    def intercept(self, interceptor: Interceptor | None) -> None:
        """Shows it each event that is about to go out. One that it answers with an ack does not go."""
        self._core.outbox.interceptor = interceptor

    def run(self, function: Callable[..., Any], *args: Any, about: Payload | None = None) -> Receipt[Any]:
        """Runs a function as a handler is run, and as a part of the calling one. `about` becomes its `occasion`."""
        return self._core.run(Handler(function), args, about)

    def soon(self, function: Callable[..., object], *args: Any) -> None:
        """Calls a quick function on the event loop, in order with what this thread sends."""
        self._core.bridge.soon(function, *args)

    def post(self, event: str, data: Any = None, *, sets: Hashable = None) -> Receipt[Payload]:
        """Sends any event without waiting. The receipt gives the hub's ack.

        Of events that `sets` the same thing, one that had to wait fails as `overtaken` rather than undo a later one.
        """
        core = self._core
        if event in _ENVELOPES:
            given = dict(data) if isinstance(data, dict) else msgspec.to_builtins(data or {}, enc_hook=plain)
            item = self._message(given, event)
        else:
            item = Outgoing(event, data, passing=event in _PASSING)
            item.key = sets
        if event in registry.EVENTS:
            core.submit(item, item.lane, core.registry.change, dict(data or {}))
        else:
            core.submit(item, item.lane, core.outbox.add)
        return item

    async def emit(self, event: str, data: Any = None) -> Payload:
        """Sends any event, and returns the hub's ack once it has taken effect. Raises Refusal."""
        await self._room_in_outbox()
        return await self.post(event, data)

    def send(
        self, content: str | Pieces, group_id: str = GENERAL, quoted_message_id: str | None = None, **fields: Any
    ) -> Receipt[Payload]:
        """Sends a message without waiting, or streams one from an iterator. `fields` are more of its envelope."""
        if not is_stream(content):
            return self.post(EventName.MESSAGE, chat_envelope(content, group_id, quoted_message_id, fields))
        envelope = chat_envelope("", group_id, quoted_message_id, fields)
        stream = Stream(self._core, self._message(envelope), envelope)
        return self.run(stream.stream if isinstance(content, Iterator) else stream.stream_async, content)

    def edit(self, message_id: str, content: str, metadata: Payload | None = None) -> Receipt[Payload]:
        """Changes a message of its own. Of edits that follow each other quickly, some give way to the newest."""
        request: Payload = {"message_id": message_id, "content": content}
        if metadata is not None:
            request["metadata"] = metadata
        item = Outgoing(EventName.EDIT_MESSAGE, request)
        self._core.submit(item, item.lane, self._core.edits.add, request)
        return item

    def direct(self, user: str, content: str, **fields: Any) -> Receipt[Payload]:
        """Sends a message in the conversation with an identity, or with the person who has this handle."""
        envelope = chat_envelope(content, "", None, fields)
        item = self._message(envelope)
        self._core.submit(item, item.lane, self._core.outbox.add_direct, identity_of(user), envelope)
        return item

    async def send_message(
        self, content: str, group_id: str = GENERAL, quoted_message_id: str | None = None, **fields: Any
    ) -> Message:
        """Returns the message as it was stored, once it is on disk. Raises Refusal."""
        await self._room_in_outbox()
        envelope = chat_envelope(content, group_id, quoted_message_id, fields)
        item = self._message(envelope)
        self._core.submit(item, item.lane, self._core.expect, envelope["id"])
        ack = await item
        # Only a chat message is echoed, and only the first time. `reply_to` can move a message to another group.
        stored = item.reply or (await self.fetch_messages([envelope["id"]], ack.get("group_id", group_id)))[0]
        return msgspec.convert(stored, Message)

    async def flush(self) -> None:
        """Until all that was sent so far has been stored or refused, and the frames it caused have been read."""
        await self.emit(EventName.FLUSH)
        await all_finished(self._core.unconfirmed())

    def request(
        self,
        service_label: str,
        content: object,
        *,
        origin: str | None = None,
        semver: str = "1.0.0",
        timeout: float = 30.0,
        group_id: str = GENERAL,
        request_id: str | None = None,
        quoted_message_id: str | None = None,
        provider: str | None = None,
        to: Recipients = None,
    ) -> Call:
        """`call_rpc` without waiting. The receipt gives the answer."""
        provider = provider and bot_id(provider)
        if provider == self.id:
            to = provider  # a caller's own origin names nobody, so only the audience keeps a rival out
        origin, to = provider or origin or self.id, to if to is None else identities_of(to)
        envelope = request_envelope(service_label, content, origin, semver, group_id, request_id, None, to)
        if quoted_message_id:
            envelope["quoted_message"] = {"id": quoted_message_id}
        name_cause(envelope, self._core.runner.current, self.id)
        call = Call(envelope, timeout, provider or None)
        self._core.submit(call, Lane.CALLS, self._core.calls.begin)
        return call

    async def call_rpc(
        self,
        service_label: str,
        content: object,
        *,
        origin: str | None = None,
        semver: str = "1.0.0",
        timeout: float = 30.0,
        group_id: str = GENERAL,
        request_id: str | None = None,
        provider: str | None = None,
        to: Recipients = None,
    ) -> Answer:
        """The service's answer. Raises TimeoutError (at once, as NoService, if nothing offers it) or ServiceError."""
        await self._room_in_outbox()
        return await self.request(
            service_label,
            content,
            origin=origin,
            semver=semver,
            timeout=timeout,
            group_id=group_id,
            request_id=request_id,
            provider=provider,
            to=to,
        )

    def register_label_subscription(
        self,
        name: str,
        predicate: Payload | None = None,
        scope: str = "room",
        group_id: str | None = None,
        deliver: str = "label_only",
        *,
        start: Start = "now",
        durable: bool = False,
        queue: str | None = None,
        old_calls: bool = True,
    ) -> Receipt[Payload]:
        """One for labels alone, or with `start` or `durable`, goes on where it was after a reconnect.

        Without `old_calls`, the requests and form answers that are already in the log are passed over.
        """
        request: Payload = {
            "name": name,
            "predicate": predicate,
            "scope": scope,
            "group_id": group_id,
            "deliver": deliver,
        }
        if start != "now":
            request["from"] = start
        elif deliver == "label_only" and not (queue or durable):
            request["from"] = {}
        skipping = self._core.registry.skipping_old_calls
        (skipping.discard if old_calls else skipping.add)(name)
        if durable or start != "now":
            request |= {"durable": durable, "window": WINDOW}
        return self.post(EventName.REGISTER_LABEL_SUBSCRIPTION, {**request, "queue": queue})

    def unregister_label_subscription(self, name: str) -> Receipt[Payload]:
        return self.post(EventName.UNREGISTER_LABEL_SUBSCRIPTION, {"name": name})

    def drop_label_subscription(self, name: str) -> None:
        """The next connection goes without it. The hub is not told, so a durable position stays."""
        self._core.registry.forget(registry.SUBSCRIBE, name)

    def fetch(self, event: str, **query: Any) -> Receipt[Payload]:
        """Sends `search` or one of the `fetch_` events. The receipt gives the result frame."""
        return self._core.fetch(event, query)

    async def fetch_messages(self, message_ids: Iterable[str], group_id: str = GENERAL) -> list[Payload]:
        """Those messages and their label records, in `seq` order, however many there are."""
        wanted = list(dict.fromkeys(message_ids))
        records: dict[int, Payload] = {}
        batches = [wanted[at : at + limits.FETCH_IDS] for at in range(0, len(wanted), limits.FETCH_IDS)]
        while batches:
            batch = batches.pop()
            page = await self.fetch(EventName.FETCH_MESSAGES, message_ids=batch, group_id=group_id)
            records.update((record["seq"], record) for record in page["messages"])
            if page["has_more"] and (half := len(batch) // 2):
                batches += (batch[:half], batch[half:])
        return [records[seq] for seq in sorted(records)]

    def history(
        self, group_id: str = GENERAL, *, after: int = 0, before: int | None = None, all: bool = False
    ) -> AsyncIterator[Payload]:
        """A group's messages, labels, reactions and removals, oldest first. `all` adds RPC and form submissions."""
        return self._core.history(group_id, after, before, all)

    def search(
        self, query: str = "", predicate: Payload | None = None, *, limit: int | None = None
    ) -> AsyncIterator[Message]:
        """The chat messages that a query finds, newest first, each with the labels that stand."""
        return searching.search(self._core, self.log, query, predicate, limit)

    async def _room_in_outbox(self) -> None:
        while self._core.outbox.full:
            await asyncio.sleep(_ROOM_SECONDS)

    def _on(self, event: str, subscription: str | None, inline: bool) -> Callable[[F], F]:
        def register(function: F) -> F:
            handler, takes_frame = Handler(function), event not in ("connect", "disconnect")

            def hear(frame: Payload, delivery: Delivery) -> None:
                args = (frame,) if takes_frame else ()
                if inline and not handler.is_async:
                    function(*args)
                else:
                    delivery.run(handler, args)

            hear.__name__ = handler.name  # The log names a listener that fails.
            self.listen(event, hear, subscription)
            return function

        return register

    def _message(self, envelope: Payload, event: str = EventName.MESSAGE) -> Outgoing:
        return outgoing(envelope, self._core.runner.current, self.id, event)
