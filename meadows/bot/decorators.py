"""`Bot`: a bot made of decorated functions."""

import inspect
import re
from collections.abc import Callable
from datetime import timedelta, tzinfo
from functools import partial
from typing import Any, TypeVar, overload
from unicodedata import normalize

from meadows.bot import forms
from meadows.bot.answers import Answers
from meadows.bot.anybot import AnyBot
from meadows.bot.commands import Command, Service, name_of
from meadows.bot.events import Context, MentionEvent
from meadows.bot.listener import Listener
from meadows.bot.markdown import shown_in_markdown
from meadows.bot.memory import MemoryCache
from meadows.bot.outcomes import apologise, reply_with, tell, tell_user_error
from meadows.bot.predicates import predicate
from meadows.bot.timers import Schedule, Timer, Timers
from meadows.client import Delivery, Handler, Payload, Start
from meadows.client.envelopes import service_label
from meadows.protocol import EventName, JWTRole, Refusal, build_claims
from meadows.protocol.names import GENERAL
from meadows.protocol.refusal import shown

F = TypeVar("F", bound=Callable[..., Any])

_LISTED_SERVICES = 100
"""The hub lists no more. The others are served all the same."""
_ROOM_LABELS = predicate(label="room:*", origin="meadows")


class Bot(AnyBot):
    """`version` is that of its labels. With `memory`, handlers have `event.memory`."""

    def __init__(
        self,
        name: str,
        description: str = "",
        *,
        version: str = "1.0.0",
        memory: bool = False,
        token: str | None = None,
        server_url: str | None = None,
    ) -> None:
        build_claims(name=name, role=JWTRole.BOT)  # This refuses a name that no token could carry.
        if not re.fullmatch(r"((0|[1-9][0-9]*)\.){2}(0|[1-9][0-9]*)([-+][0-9A-Za-z.+-]+)?", version):
            raise Refusal("invalid_label", f"{shown(version)} is not a version. Write three numbers, like 1.0.0.")
        super().__init__(token, server_url)
        self.BOT_NAME, self.BOT_DESCRIPTION, self.BOT_COMMANDS = name, description, []
        self.version = version
        self.store = MemoryCache(self.client) if memory else None
        self._commands: dict[str, Command] = {}
        self._services: list[Payload] = []
        self._mention: Handler | None = None
        self.timers = Timers(self)
        self._names: set[str] = set()
        self._on_start: list[Callable[[], None]] = []
        self.client.listen(EventName.BOT_COMMAND, self._take_command)

    @property
    def name(self) -> str:
        """What follows the `@`."""
        return self.client.claims.name if self.client.claims else self.BOT_NAME

    @overload
    def command(self, name: str | None = None, /) -> Callable[[F], F]: ...
    @overload
    def command(self, function: F, /) -> F: ...
    def command(self, named: Any = None, /) -> Any:
        """`@bot greet Ada` calls `greet("Ada")`, and what that returns is the reply. Its docstring is its help."""

        def register(function: F) -> F:
            command = Command(
                normalize("NFC", named).lower() if isinstance(named, str) else name_of(function), function
            )
            if self._commands.setdefault(command.name, command) is not command:
                raise ValueError(f"There are two commands named {command.name}. Rename one.")
            description = f"{command.signature.usage} {command.summary}".strip()
            self.BOT_COMMANDS.append(
                {"name": command.name, "description": description, "schema": command.signature.schema}
            )
            return function

        return register(named) if callable(named) else register

    @overload
    def service(self, name: str | None = None, /, *, version: str | None = None) -> Callable[[F], F]: ...
    @overload
    def service(self, function: F, /) -> F: ...
    def service(self, named: Any = None, /, *, version: str | None = None) -> Any:
        """Answers calls to `service:NAME` with what the function returns, or with its exception.

        `version` is the range of callers' versions that it serves; without one, all.
        """

        def register(function: F) -> F:
            label = service_label(named if isinstance(named, str) else name_of(function))
            name = f"{label} {version}" if version else label
            if name in self._names:
                raise ValueError(f"There are two services named {label}. Rename one.")
            self._names.add(name)
            service = Service(self, label, function)
            about = {"description": service.summary, "schema": service.signature.schema}
            self._services.append({"name": label.removeprefix("service:"), **about})
            self.client.listen(EventName.MESSAGE, service.take, name)
            # In a queue, so that copies of this bot share the calls, and so that it never reads history.
            wanted, queue = predicate(label=label, version=version), f"{self.BOT_NAME} {name}"
            self.register_label_subscription(name, wanted, "global", None, "message_only", queue=queue)
            return function

        return register(named) if callable(named) else register

    @overload
    def on_message(
        self, /, *, group: str | None = None, start: Start = "now", durable: bool = False
    ) -> Callable[[F], F]: ...
    @overload
    def on_message(self, function: F, /) -> F: ...
    def on_message(
        self, bare: Any = None, /, *, group: str | None = None, start: Start = "now", durable: bool = False
    ) -> Any:
        """Calls the function with a MessageEvent for each chat message but the bot's own."""

        def register(function: F) -> F:
            listener = self._listener(function)
            self.client.listen(EventName.MESSAGE, listener.message, listener.name)
            self._follow(listener.name, _ROOM_LABELS, "message_only", group, start, durable)
            return function

        if bare is not None and not callable(bare):
            raise TypeError("on_message takes keywords only, such as group=. For a regex, use on_pattern.")
        return register(bare) if bare else register

    @overload
    def on_edit(self, /, *, group: str | None = None) -> Callable[[F], F]: ...
    @overload
    def on_edit(self, function: F, /) -> F: ...
    def on_edit(self, bare: Any = None, /, *, group: str | None = None) -> Any:
        """Calls the function with a MessageEvent, which has the new text, for each edit by someone else."""

        def register(function: F) -> F:
            self.client.listen(EventName.MESSAGE_EDITED, partial(self._listener(function).edit, group))
            return function

        return register(bare) if bare else register

    def on_mention(self, function: F) -> F:
        """Calls the function with a MentionEvent for whatever is said to the bot and is none of its commands."""
        if self._mention:
            raise ValueError("There are two on_mention handlers. Keep one.")
        listener = self._listener(function)
        self._mention = listener.handler
        self._mention.explain = partial(apologise, self._mention.name)
        self.client.listen(EventName.MESSAGE, listener.mention, listener.name)
        self._follow(listener.name, _ROOM_LABELS, "message_only", None, "now", False, rewinds=False)
        return function

    def every(
        self, when: float | timedelta | str, *, group: str = GENERAL, timezone: str | tzinfo | None = None
    ) -> Callable[[F], F]:
        """Calls the function at an interval, or at the times of a cron expression. It may take a Tick."""
        _needs_brackets(when, "every(60)")
        schedule = Schedule(when, timezone)

        def register(function: F) -> F:
            self.timers.add(Timer(self, function, schedule, group))
            return function

        return register

    def on_label(
        self,
        label: str | None = None,
        *,
        origin: str | None = None,
        version: str | None = None,
        where: Payload | None = None,
        group: str | None = None,
        start: Start = "now",
        durable: bool = False,
        backfill: bool = True,
    ) -> Callable[[F], F]:
        """Calls the function with a LabelEvent for each such label. `where` is JSON Logic, and so may `label` be.

        Without `backfill`, it hears no history, and no label that was made from history.
        """
        _needs_brackets(label, 'on_label("sentiment")')
        if isinstance(label, dict):
            label, where = None, {"and": [label, where]} if where else label

        def register(function: F) -> F:
            listener, wanted = self._listener(function), predicate(where, label=label, origin=origin, version=version)
            listener.hears_backfill = backfill
            self.client.listen(EventName.MESSAGE, listener.labelled_message, listener.name)
            self.client.listen(EventName.LABEL_ASSIGNED, listener.labels, listener.name)
            self._follow(listener.name, wanted, "both", group, start, durable, rewinds=backfill)
            return function

        return register

    def on_pattern(self, regex: str, *, group: str | None = None) -> Callable[[F], F]:
        """Calls the function with a PatternEvent for each message in which the regex is found, in any case."""
        _needs_brackets(regex, 'on_pattern("urgent")')

        def register(function: F) -> F:
            listener = self._listener(function)
            self.client.listen(EventName.PATTERN_MATCHED, listener.match)
            self.register_pattern(listener.name, regex, "room" if group else "global", group)
            return function

        return register

    def on_form(self, form: type | str, *, origin: str | None = None, durable: bool = True) -> Callable[[F], F]:
        """Calls the function with a FormEvent for each valid answer. `origin` is for another bot's form."""
        if not isinstance(form, (type, str)):
            _needs_brackets(form, "on_form(MyModel)")
        if isinstance(form, type):
            forms.fields_of(form)  # A model that cannot be a form is refused now.

        def register(function: F) -> F:
            _check_takes_event(function)
            label = forms.answer_name(form)
            # Its position goes by the form, so that no answer is lost to a new version or a renamed function.
            name = self._unique(f"answers to {label}" + (f" of {origin}" if origin else ""))
            judges = origin in (None, self.id) and label not in self.judged_forms
            if judges:
                self.judged_forms.add(label)

            def follow() -> None:  # Only the token says who this bot is.
                wanted = predicate(label=label, origin=origin or self.id)
                self._follow(name, wanted, "message_only", None, "now", durable, rewinds=False)

            self.client.listen(EventName.MESSAGE, Answers(self, form, function, judges=judges).take, name)
            if self._has_started:
                follow()
            else:
                self._on_start.append(follow)
            return function

        return register

    def _help_lines(self) -> list[str]:
        return [f"{command.usage(self)} {command.summary}" for command in self._commands.values()]

    def _prepare(self) -> None:
        while self._on_start:
            self._on_start.pop(0)()

    def _about(self) -> Payload:
        return {**super()._about(), "services": self._services[:_LISTED_SERVICES]}

    def _take_command(self, data: Payload, delivery: Delivery) -> None:
        context, asked = Context(self, data), data["command"].lower()
        if command := self._commands.get(asked):
            command.begin(context, "".join(data["raw_args"]), delivery)
        elif self._mention and asked and (asked != "help" or data["args"]):
            event = MentionEvent(self, data)
            delivery.run(self._mention, (event,), event)
        elif asked in ("", "help"):
            tell(context, self.format_help_response(), delivery)
        else:
            tell(context, f"There is no command {shown_in_markdown(asked)}.\n\n{self.format_help_response()}", delivery)

    def _listener(self, function: Callable[..., Any]) -> Listener:
        """A durable position is kept under the name, so a new version of the bot has a position of its own."""
        _check_takes_event(function)
        handler = Handler(function, reply_with, tell_user_error)
        return Listener(self, f"{self._unique(handler.name)}@{self.version}", handler)

    def _unique(self, name: str) -> str:
        while name in self._names:
            name += "'"
        self._names.add(name)
        return name

    def _follow(
        self,
        name: str,
        wanted: Payload,
        deliver: str,
        group: str | None,
        start: Start,
        durable: bool,
        rewinds: bool = True,
    ) -> None:
        # An empty set of positions starts now too, but unlike "now" it misses nothing at a reconnect.
        start = {} if start == "now" else start
        scope = "room" if group else "global"
        self.register_label_subscription(
            name, wanted, scope, group, deliver, start=start, durable=durable, rewinds=rewinds
        )


def _check_takes_event(function: Callable[..., Any]) -> None:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        name = getattr(function, "__name__", "handler")
        raise TypeError(f"{name} must take one argument, the event: def {name}(event).") from None


def _needs_brackets(argument: object, example: str) -> None:
    if callable(argument):
        raise TypeError(f"This decorator needs to know what to listen for: @bot.{example}.")
