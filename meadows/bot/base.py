"""`BaseBot`: a bot as a class, working with the protocol's payloads as they are."""

import asyncio
import re
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from meadows.bot import process
from meadows.bot.discretion import Discretion
from meadows.bot.printing import log_line
from meadows.client import Answer, MeadowClient, Receipt, credentials
from meadows.client.calls import request_envelope, rpc_metadata
from meadows.client.client import Payload, Start
from meadows.client.running import Handler
from meadows.protocol import FORM_LABEL, EventName, JWTRole, MessageType, Refusal, limits
from meadows.protocol.claims import DEFAULT_EXPIRY, expiry_seconds
from meadows.protocol.names import GENERAL

F = TypeVar("F", bound=Callable[..., Any])

_PARTING_SECONDS = 2.0
_REMEMBERED_CALLS = 1_000
_COMMAND_FIELDS = ("command", "args", "raw_args", "message", "thread_context")
_PATTERN_FIELDS = ("name", "matched_text", "message_id", "sender", "group_id", "timestamp")


class BaseBot:
    """Set `BOT_NAME`, write `handle`, and call `connect()`.

    Its methods that send do not wait, and work from any handler. Most return a Receipt.
    """

    BOT_NAME = "bot"
    BOT_DESCRIPTION = ""
    BOT_COMMANDS: list[dict[str, str]] = []
    BOT_CONTEXT_LIMIT = 30

    def __init__(self, token: str | None = None, server_url: str | None = None) -> None:
        self.client = MeadowClient(server_url, token, log=self._log_for_client)
        self.on_error: Callable[[str], object] | None = None
        """Told of each failed handler and each refusal that nobody waited for, after the log."""
        self._runner = self.client.core.runner
        self.discretion = Discretion(self.client)
        self._unregistered: dict[str, dict[str, Any]] | None = {}
        """Subscriptions wait here until the first start, which may rewind them."""
        self._pattern_handlers: dict[str, list[Handler]] = {}
        self._response_handlers: OrderedDict[str, Handler] = OrderedDict()
        self._responses: OrderedDict[str, Payload] = OrderedDict()
        self._hears_responses = False
        self.client.on(EventName.BOT_COMMAND, self._take_command, inline=True)
        self.client.on(EventName.PATTERN_MATCHED, self._take_match, inline=True)

    @property
    def id(self) -> str:
        """`bot-NAME`: the sender of this bot's messages and the origin of its labels."""
        return self.client.claims.sub if self.client.claims else f"bot-{self.BOT_NAME}"

    def connect(self) -> None:
        """Runs the bot until Ctrl+C. Inside a running event loop, `await bot.start()` instead."""
        process.run(self)

    run = connect

    async def start(self, server_url: str | None = None, token: str | None = None, *, rewind: bool = False) -> None:
        """Returns once the bot is connected. With `rewind`, its subscriptions begin at the start of the log."""
        client = self.client
        client.server_url = credentials.hub_url(server_url or client.server_url)
        client.token = self._token_for(client.server_url, token or client.token)
        client.claims = credentials.claims_in(client.token)
        client.core.reopen()
        self._prepare()
        about = {"description": self.BOT_DESCRIPTION, "commands": self.BOT_COMMANDS}
        client.post(EventName.REGISTER_BOT, {**about, "context_limit": self.BOT_CONTEXT_LIMIT})
        waiting, self._unregistered = self._unregistered or {}, None
        for name, options in waiting.items():
            if options.pop("rewinds") and rewind and not options["queue"]:
                if options["durable"]:
                    client.unregister_label_subscription(name)  # forgets its position
                client.core.listeners.replaying.add(name)
                options["start"] = "start"
            client.register_label_subscription(name, **options)
        await client.connect()

    async def stop(self) -> None:
        """Gives running handlers a moment to finish, and disconnects."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_PARTING_SECONDS):
                while self._runner.unfinished:
                    await asyncio.sleep(0.01)
        await self.client.disconnect()

    def should_handle(self, command: str, args: list[str]) -> Any:
        return True

    def handle(
        self, command: str, args: list[str], raw_args: list[str], message: Payload, thread_context: list[Payload]
    ) -> Any:
        """Called for `@name command args`. A returned string is the reply. It may be an `async def`."""
        return self.format_help_response() if command in ("", "help") else None

    def log(self, message: object, level: str = "INFO") -> None:
        encoding = sys.stdout.encoding or "utf-8"  # a Windows pipe has no emoji, and that must not fail a handler
        sys.stdout.write(log_line(level, self.BOT_NAME, message).encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()

    def get_sender_info(self, message: Payload) -> dict[str, str]:
        user_id = message.get("user_id", "unknown")
        name = message.get("username") or message.get("bot_name") or user_id
        return {"user_id": user_id, "email": "", "display_name": name}  # the hub passes no address on

    def format_help_response(self) -> str:
        lines = [
            f"- `@{self.BOT_NAME} {command['name']}` {command.get('description', '')}".rstrip()
            for command in self.BOT_COMMANDS
        ]
        return "\n\n".join(filter(None, [self.BOT_DESCRIPTION, "\n".join(lines)])) or "This bot has no commands."

    def extract_quoted_string(self, args: Sequence[str]) -> str | None:
        """The arguments as one text, without the quotation marks around it if it has any."""
        text = " ".join(args)
        quoted = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", text)
        return quoted[2] if quoted else text or None

    def on_connect(self, handler: F) -> F:
        return self.client.on_connect(handler)

    def on_disconnect(self, handler: F) -> F:
        return self.client.on_disconnect(handler)

    def send(
        self, content: str, group_id: str = GENERAL, quoted_message_id: str | None = None, **fields: Any
    ) -> Receipt[Payload]:
        """Without `to`, it is as private as the message that it quotes or that the calling handler is about."""
        self.discretion.narrow(group_id, quoted_message_id, fields)
        return self.client.send(content, group_id, quoted_message_id, **fields)

    def direct(self, user: str, content: str, **fields: Any) -> Receipt[Payload]:
        """Sends a message in the bot's conversation with `user-ada`, or `ada`."""
        return self.client.direct(user, content, **fields)

    def send_form(
        self,
        content: str,
        answer_label: Sequence[str],
        form_html: str | None = None,
        group_id: str = GENERAL,
        *,
        sealed: bool = False,
        **fields: Any,
    ) -> Receipt[Payload]:
        """`form_html` is sent as it is: pass users' text through `html.escape` first."""
        handling: Payload = {"answer_label": answer_label[:3]}
        if sealed:
            handling["sealed"] = True
        if form_html:
            handling["form"] = form_html if re.search(r"(?i)<form[\s>]", form_html) else f"<form>{form_html}</form>"
        metadata = {"meadows": {"form_handling": handling}}
        return self.send(content, group_id, labels=[FORM_LABEL, answer_label[:3]], metadata=metadata, **fields)

    def emit_label(
        self, target_msg_id: str, labels: Iterable[Sequence[Any]], applied_by: str | None = None
    ) -> Receipt[Payload]:
        """`applied_by` has no effect: the hub records the sender."""
        return self.client.post(EventName.LABEL_ASSIGNED, {"target_msg_id": target_msg_id, "labels": list(labels)})

    def register_pattern(
        self, name: str, pattern: str, scope: str = "room", group_id: str | None = None
    ) -> Receipt[Payload]:
        request = {"name": name, "pattern": pattern, "scope": scope, "group_id": group_id}
        return self.client.post(EventName.REGISTER_PATTERN, request)

    def unregister_pattern(self, name: str) -> Receipt[Payload]:
        return self.client.post(EventName.UNREGISTER_PATTERN, {"name": name})

    def on_pattern_matched(self, pattern_name: str) -> Callable[[F], F]:
        """A decorator. The handler gets the name, matched text, message id, sender, group and time."""

        def register(handler: F) -> F:
            self._pattern_handlers.setdefault(pattern_name, []).append(Handler(handler))
            return handler

        return register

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
        rewinds: bool = True,
    ) -> None:
        """`rewinds=False` keeps it out of `meadows bot run --from start`."""
        options: Payload = {"predicate": predicate, "scope": scope, "group_id": group_id, "deliver": deliver}
        options |= {"start": start, "durable": durable, "queue": queue}
        if self._unregistered is None:
            self.client.register_label_subscription(name, **options)
        else:
            self._unregistered[name] = {**options, "rewinds": rewinds}

    def unregister_label_subscription(self, name: str) -> None:
        if self._unregistered:
            self._unregistered.pop(name, None)
        self.client.unregister_label_subscription(name)

    def on_label_assigned(self, subscription_name: str) -> Callable[[F], F]:
        return self.client.on_label_assigned(subscription_name)

    def emit_rpc_request(
        self,
        service_label: str,
        content: str,
        metadata: Payload | None = None,
        *,
        origin: str | None = None,
        semver: str = "1.0.0",
        group_id: str | None = None,
    ) -> str:
        """Returns the request's id, for `on_rpc_response`."""
        self.client.core.bridge.soon(self._hear_responses)
        origin, (group_id, to) = origin or self.BOT_NAME, self.discretion.place_call(group_id)
        envelope = request_envelope(service_label, content, origin, semver, group_id, None, metadata, to)
        self.client.post(EventName.MESSAGE, envelope)
        return str(envelope["labels"][0][3]["request_id"])

    def emit_rpc_response(
        self,
        request_id: str,
        content: str,
        *,
        origin: str | None = None,
        service_label: str = "service:response",
        semver: str = "1.0.0",
        group_id: str = GENERAL,
        reply_to: str | None = None,
        error: str | None = None,
    ) -> Receipt[Payload]:
        """`reply_to` is the request's message id. With `error`, a name for it, `call_rpc` raises ServiceError."""
        about = {"request_id": request_id, "error": error} if error else {"request_id": request_id}
        labels = [(origin or self.id, service_label, semver, about)]
        return self.client.send(content, group_id, type=MessageType.RPC_RESPONSE, labels=labels, reply_to=reply_to)

    def on_rpc_response(self, request_id: str) -> Callable[[F], F]:
        """A decorator. The handler gets the response's envelope, once, even if that has just arrived."""

        def register(handler: F) -> F:
            self.client.core.bridge.soon(self._await_response, request_id, Handler(handler))
            return handler

        return register

    async def call_rpc(
        self,
        service_label: str,
        content: str,
        *,
        origin: str | None = None,
        semver: str = "1.0.0",
        timeout: float = 30.0,
        group_id: str | None = None,
        request_id: str | None = None,
        provider: str | None = None,
    ) -> Answer:
        group_id, to = self.discretion.place_call(group_id)
        return await self.client.call_rpc(
            service_label,
            content,
            origin=origin or self.BOT_NAME,
            semver=semver,
            timeout=timeout,
            group_id=group_id,
            request_id=request_id,
            provider=provider,
            to=to,
        )

    def fetch_messages(
        self, message_ids: Iterable[str], group_id: str = GENERAL, callback: Callable[..., Any] | None = None
    ) -> Receipt[list[Payload]]:
        """The receipt and the callback get a list: those messages and their label records."""
        page = self.client.fetch(EventName.FETCH_MESSAGES, message_ids=list(message_ids), group_id=group_id)
        records: Receipt[list[Payload]] = page.then(lambda _: page.value["messages"])
        if callback:
            handler, occasion = Handler(callback), self.discretion.occasion

            def call_back(found: list[Payload]) -> None:
                self._runner.start(handler, [found], next((each for each in found if "to" in each), occasion))

            self.client.core.bridge.soon(self._runner.after, records, call_back)
        return records

    def _send_text(self, group_id: str, text: str) -> Receipt[Payload]:
        return self.send(text, group_id)

    def _prepare(self) -> None:
        """Whatever a subclass must do between knowing its token and connecting."""

    def _token_for(self, server_url: str, passed: str | None) -> str:
        token = credentials.given_token(passed)
        claims = credentials.claims_in(token or "")
        if token and (claims is None or claims.is_bot):
            if claims and claims.name != self.BOT_NAME:
                self.log(f"The token is for @{claims.name}, so that is this bot's name in the hub.", "WARNING")
            return token
        # A person's token may well be in the environment, for `meadows send`.
        lifetime = expiry_seconds(DEFAULT_EXPIRY[JWTRole.BOT])
        if not passed and (minted := credentials.mint(server_url, self.BOT_NAME, JWTRole.BOT, lifetime)):
            return minted
        remedy = f"meadows token {self.BOT_NAME} --bot"
        if token:
            raise Refusal("not_a_bot", f"This token is a person's. A bot needs its own: `{remedy}`.")
        raise credentials.no_token(remedy)

    def _log_for_client(self, message: str, level: str) -> None:
        self.log(message, level)
        if level == "ERROR" and self.on_error:
            self.on_error(message)

    def _take_command(self, data: Payload) -> None:
        arguments = [data[field] for field in _COMMAND_FIELDS]

        def decided(_: object, wanted: object) -> None:
            if wanted:
                self.client.core.bridge.soon(self._runner.start, Handler(self.handle), arguments, data, self._answer)

        self._runner.start(Handler(self.should_handle), arguments[:2], data, decided)

    def _answer(self, command: Payload, result: object) -> None:
        if result is not None and not isinstance(result, Receipt) and (text := str(result)).strip():
            self.send(text, command["group_id"], command["id"], original_command=command["content"])

    def _take_match(self, data: Payload) -> None:
        for handler in self._pattern_handlers.get(data["name"], ()):
            self._runner.start(handler, [data[field] for field in _PATTERN_FIELDS], data)

    def _hear_responses(self) -> None:
        # Only on demand: a client with a `message` handler reads back what it missed after each reconnect.
        if not self._hears_responses:
            self._hears_responses = True
            self.client.on(EventName.MESSAGE, self._take_response, inline=True)

    def _await_response(self, request_id: str, handler: Handler) -> None:
        self._hear_responses()
        if response := self._responses.pop(request_id, None):
            self._runner.start(handler, [response])
        else:
            self._response_handlers[request_id] = handler
            if len(self._response_handlers) > limits.OPEN_REQUESTS_PER_IDENTITY:
                self._response_handlers.popitem(last=False)  # the hub has forgotten it too

    def _take_response(self, data: Payload) -> None:
        if data["type"] == MessageType.RPC_RESPONSE:
            request_id = str(rpc_metadata(data).get("request_id"))
            if handler := self._response_handlers.pop(request_id, None):
                self._runner.start(handler, [data])
            else:
                self._responses[request_id] = data
                if len(self._responses) > _REMEMBERED_CALLS:
                    self._responses.popitem(last=False)
