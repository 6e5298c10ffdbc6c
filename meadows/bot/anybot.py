"""`AnyBot`: what `Bot` and `BaseBot` share. It starts, stops, logs, and registers what it wants to hear."""

import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from meadows.bot import process
from meadows.bot.printing import log_line
from meadows.bot.responses import Responses
from meadows.bot.sending import Sender
from meadows.bot.words import WORD, unquoted
from meadows.client import Delivery, Handler, MeadowClient, Payload, Receipt, Start, credentials
from meadows.client.envelopes import request_envelope
from meadows.protocol import EventName, JWTRole, Refusal
from meadows.protocol.claims import DEFAULT_EXPIRY, expiry_seconds
from meadows.protocol.program import PROGRAM

F = TypeVar("F", bound=Callable[..., Any])

_PARTING_SECONDS = 2.0
_PATTERN_FIELDS = ("name", "matched_text", "message_id", "sender", "group_id", "timestamp")


class AnyBot(Sender):
    BOT_DESCRIPTION = ""
    BOT_COMMANDS: list[dict[str, Any]] = []
    BOT_CONTEXT_LIMIT = 30

    def __init__(self, token: str | None = None, server_url: str | None = None) -> None:
        super().__init__(MeadowClient(server_url, token, log=self._log_for_client))
        self.on_error: Callable[[str], object] | None = None
        """Told of each failed handler and each refusal that nobody waited for, after the log."""
        self.logged_errors = 0
        """How many of those there have been."""
        self._has_started = False
        self._label_subscriptions: dict[str, dict[str, Any]] = {}
        """Each start registers them anew, since it may rewind them."""
        self._responses = Responses(self.client)

    def connect(self) -> None:
        """Runs the bot until Ctrl+C. Inside a running event loop, `await bot.start()` instead."""
        process.run(self)

    run = connect

    async def start(self, server_url: str | None = None, token: str | None = None, *, rewind: bool = False) -> None:
        """Returns once the bot is connected. With `rewind`, its subscriptions begin at the start of the log."""
        # A bot that started itself would write for real in a dry run.
        if process.launch.begin and process.launch.bot is not self:
            raise Refusal("own_start", "--dry-run and --replace must start the bot. Use bot.run() in place of start().")
        client = self.client
        client.server_url = credentials.hub_url(server_url or client.server_url)
        client.token = self._token_for(client.server_url, token or client.token)
        client.claims = credentials.claims_in(client.token)
        client.open()
        self._prepare()
        client.post(EventName.REGISTER_BOT, {**self._about(), "acknowledges": True})
        self._has_started = True
        for name, given in list(self._label_subscriptions.items()):
            client.drop_label_subscription(name)
            options = dict(given)
            if options.pop("rewinds") and rewind and not options["queue"]:
                if options["durable"]:
                    client.unregister_label_subscription(name)  # This forgets its position.
                options |= {"start": "start", "old_calls": False, "durable": options["durable"] and not self.is_dry_run}
            client.register_label_subscription(name, **options)
        await client.connect()

    async def stop(self) -> None:
        """Gives running handlers a moment to finish, and disconnects."""
        await self.client.disconnect(_PARTING_SECONDS)

    def log(self, message: object, level: str = "INFO") -> None:
        encoding = sys.stdout.encoding or "utf-8"  # A Windows pipe has no emoji, and that must not fail a handler.
        sys.stdout.write(log_line(level, self.BOT_NAME, message).encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()

    def get_sender_info(self, message: Payload) -> dict[str, str]:
        user_id = message.get("user_id", "unknown")
        name = message.get("username") or message.get("bot_name") or user_id
        return {"user_id": user_id, "email": "", "display_name": name}  # The hub passes no address on.

    def format_help_response(self) -> str:
        listed = "\n".join(f"- {line}".rstrip() for line in self._help_lines())
        return "\n\n".join(filter(None, [self.BOT_DESCRIPTION, listed])) or "This bot has no commands."

    def extract_quoted_string(self, args: Sequence[str]) -> str | None:
        """The arguments as one text, without the quotation marks around it if it has any."""
        text = " ".join(args)
        if quoted := re.fullmatch(r"'([^']*)'", text):
            return quoted[1]
        return unquoted(word) if (word := WORD.fullmatch(text)) else text or None

    def on_connect(self, handler: F) -> F:
        return self.client.on_connect(handler)

    def on_disconnect(self, handler: F) -> F:
        return self.client.on_disconnect(handler)

    def register_pattern(
        self, name: str, pattern: str, scope: str = "room", group_id: str | None = None
    ) -> Receipt[Payload]:
        request = {"name": name, "pattern": pattern, "scope": scope, "group_id": group_id}
        return self.client.post(EventName.REGISTER_PATTERN, request)

    def unregister_pattern(self, name: str) -> Receipt[Payload]:
        return self.client.post(EventName.UNREGISTER_PATTERN, {"name": name})

    def on_pattern_matched(self, pattern_name: str) -> Callable[[F], F]:
        """A decorator. The handler gets the name, matched text, message id, sender, group and time."""

        def register(function: F) -> F:
            handler = Handler(function)

            def take(match: Payload, delivery: Delivery) -> None:
                if match["name"] == pattern_name:
                    delivery.run(handler, [match[field] for field in _PATTERN_FIELDS])

            self.client.listen(EventName.PATTERN_MATCHED, take)
            return function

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
        self._label_subscriptions[name] = {**options, "rewinds": rewinds}
        if self._has_started:
            self.client.register_label_subscription(name, **options)

    def unregister_label_subscription(self, name: str) -> None:
        self._label_subscriptions.pop(name, None)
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
        self.client.soon(self._responses.listen)
        origin, (group_id, to) = origin or self.BOT_NAME, self.privacy.place_call(group_id)
        envelope = request_envelope(service_label, content, origin, semver, group_id, None, metadata, to)
        self.client.post(EventName.MESSAGE, envelope)
        return str(envelope["labels"][0][3]["request_id"])

    def on_rpc_response(self, request_id: str) -> Callable[[F], F]:
        """A decorator. The handler gets the response's envelope, once, even if that has just arrived."""

        def register(handler: F) -> F:
            self.client.soon(self._responses.claim, request_id, handler)
            return handler

        return register

    def _help_lines(self) -> list[str]:
        return [f"`@{self.BOT_NAME} {each['name']}` {each.get('description', '')}" for each in self.BOT_COMMANDS]

    def _about(self) -> Payload:
        return {
            "description": self.BOT_DESCRIPTION,
            "commands": self.BOT_COMMANDS,
            "context_limit": self.BOT_CONTEXT_LIMIT,
        }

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
        remedy = f"{PROGRAM} token {self.BOT_NAME} --bot"
        if token:
            raise Refusal("not_a_bot", f"This token is a person's. A bot needs its own: `{remedy}`.")
        raise credentials.no_token(remedy)

    def _log_for_client(self, message: str, level: str) -> None:
        self.log(message, level)
        self.logged_errors += level == "ERROR"
        if level == "ERROR" and self.on_error:
            self.on_error(message)
