"""`Hub`: a real hub for tests, driven by plain calls that return once the bots have finished."""

import asyncio
import threading
from codecs import BOM_UTF8
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from meadows.bot import AnyBot, Bot
from meadows.bot.labels import assigned_in
from meadows.bot.report import Report
from meadows.client import Answer, ServiceError
from meadows.client.envelopes import service_label
from meadows.protocol import EventName, JWTRole, Label, Message
from meadows.protocol.claims import name_in
from meadows.protocol.group_ids import GROUP_ID
from meadows.protocol.names import CHAT_TYPES, GENERAL
from meadows.testing.stage import Stage

T = TypeVar("T")
B = TypeVar("B", bound=AnyBot)

Who = str | AnyBot
"""A bot, or the name of a person or of a bot that has been added."""
To = Who | Iterable[Who] | None

_USER = "tester"


class Submitted(list[Message]):
    """The messages that followed a form's answer."""

    errors: dict[str, str] | None = None
    """By field, why the answer was refused. It is empty if the answer was accepted, and None if there is no result."""

    @property
    def accepted(self) -> bool:
        return self.errors == {}


class Hub:
    """It runs in a thread of its own, without rate limits. A bot's exception or refused send fails the test.

    What a method returns is what its `user` can see.
    """

    def __init__(self, directory: Path | str, timeout: float = 20.0) -> None:
        self.directory = Path(directory)
        self.timeout = timeout
        self._stage = Stage(self.directory)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="meadows-hub", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._run(self._stage.close())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join(self.timeout)
            if not self._thread.is_alive():
                self._loop.close()

    @property
    def url(self) -> str:
        return self._run(self._stage.url())

    def token(self, name: str, *, bot: bool = False) -> str:
        """For a client of your own."""
        return self._stage.token(name, JWTRole.BOT if bot else JWTRole.USER)

    def load(self, log: Path | str, group: str = GENERAL) -> None:
        """Starts a group from a copy of a JSONL file. A line needs only `user_id` and `content`."""
        if self._stage.running:
            raise RuntimeError("The hub is already running. Call hub.load() before anything else.")
        if not GROUP_ID.fullmatch(group):
            raise ValueError(f"{group!r} cannot be a group id. Use 1 to 32 of a-z, 0-9, _ and -.")
        self.directory.mkdir(parents=True, exist_ok=True)
        lines = Path(log).read_bytes().removeprefix(BOM_UTF8).splitlines()
        (self.directory / f"{group}.jsonl").write_bytes(b"".join(_moved(line, group) + b"\n" for line in lines))

    def add(self, bot: B | type[B]) -> B:
        """Connects a bot, or a new one of a class, and lets it work through any history that it asks for."""
        instance = bot() if isinstance(bot, type) else bot
        self._settled(self._stage.add(instance))
        return instance

    def relabel(self, bot: AnyBot, *, replace: bool = False, dry_run: bool = False) -> Report:
        """As `meadows bot run --from start` with these options. Unless it is a dry run, the bot stays connected."""
        return self._settled(self._stage.relabel(bot, replace=replace, dry_run=dry_run))

    def remove(self, bot: AnyBot) -> None:
        self._run(self._stage.remove(bot))

    def private_group(self, group: str, *members: Who, user: str = _USER) -> str:
        """Makes a private group of `user` and these members, and returns its id."""
        group_id: str = self.emit(EventName.CREATE_GROUP, {"group_id": group, "private": True}, user=user)["group_id"]
        for member in members:
            identity = self._run(self._stage.identity(member))
            self.emit(EventName.ADD_MEMBER, {"group_id": group_id, "user_id": identity}, user=user)
        return group_id

    def direct(self, other: Who, *, user: str = _USER) -> str:
        """The id of these two's conversation, to pass as `group`."""
        identity = self._run(self._stage.identity(other))
        return str(self.emit(EventName.OPEN_DIRECT, {"user_id": identity}, user=user)["group_id"])

    def say(
        self, content: str, *, user: str = _USER, group: str = GENERAL, to: To = None, quote: Message | None = None
    ) -> Message:
        """Posts a message as a person."""

        async def post() -> Message:
            named = None
            if to is not None:
                named = [await self._stage.identity(each) for each in ([to] if isinstance(to, Who) else to)]
            return await (await self._stage.person(user)).send_message(
                content, group, quote.id if quote else None, to=named
            )

        return self._settled(post())

    def replies(
        self, content: str, *, user: str = _USER, group: str = GENERAL, to: To = None, quote: Message | None = None
    ) -> list[Message]:
        """Posts a message, and returns all that was said in the group after it."""
        return self.messages(group, after=self.say(content, user=user, group=group, to=to, quote=quote).seq, user=user)

    def ask(
        self, content: str, *, user: str = _USER, group: str = GENERAL, to: To = None, quote: Message | None = None
    ) -> str:
        """Posts a message, and returns the text of the first answer."""
        __tracebackhide__ = True
        if not (answers := self.replies(content, user=user, group=group, to=to, quote=quote)):
            here = ", ".join(f"@{bot.BOT_NAME}" for bot in self._stage.bots) or "none; call hub.add(bot) first"
            raise AssertionError(f"No bot answered {content!r}. The bots here: {here}.")
        return answers[0].content

    def submit(self, form: Message, answers: dict[str, Any], *, user: str = _USER) -> Submitted:
        """Answers a form. Returns all that was said in its group after that, with the answer's result."""
        ack = self.emit(EventName.FORM_SUBMISSION, {"reply_to": form.id, "form_data": answers}, user=user)
        submitted = Submitted(self.messages(form.group_id, after=ack["seq"], user=user))
        if (result := self._fetch(form, user).get("answer", {}).get("result")) is not None:
            submitted.errors = result.get("errors") or {}
        return submitted

    def edit(self, message: Message, content: str) -> Message:
        """Edits a person's message as its author, and returns it as it is then."""
        author = name_in(message.user_id)
        self.emit(EventName.EDIT_MESSAGE, {"message_id": message.id, "content": content}, user=author)
        return self.current(message, user=author)

    def current(self, message: Message, *, user: str = _USER) -> Message:
        """The message as it is now: edited, closed or removed."""
        return msgspec.convert(self._fetch(message, user), Message)

    def streamed(self, message: Message, *, user: str = _USER) -> list[str]:
        """The pieces that this person was shown before the message came. Quick ones are joined, or left to the end."""
        return list(self._stage.pieces.get((user, message.id), ()))

    def tick(self, function: Callable[..., Any], *, at: datetime | None = None) -> None:
        """Fires a function's `every` timer. Timers do not fire by themselves here."""
        timers = [timer for bot in self._stage.bots if isinstance(bot, Bot) for timer in bot.timers.all]
        if not (timer := next((each for each in timers if each.function is function), None)):
            raise ValueError(f"{function!r} is no timer of a bot that has been added. Decorate it with @bot.every.")
        self._settled(timer.fire((at or datetime.now()).timestamp()))

    def call(
        self,
        service: str,
        content: object = "",
        *,
        provider: str | None = None,
        version: str = "1.0.0",
        user: str = _USER,
        group: str = GENERAL,
    ) -> Answer:
        """A service's answer. Raises ServiceError or NoService."""

        async def request() -> Answer:
            client, label = await self._stage.person(user), service_label(service)
            try:
                return await client.call_rpc(label, content, semver=version, group_id=group, provider=provider)
            except ServiceError:
                await self._stage.settle()
                self._stage.faults.clear()  # The exception tells the test.
                raise

        return self._settled(request())

    def emit(self, event: str, payload: Any = None, *, user: str = _USER) -> dict[str, Any]:
        """Sends any event as a person who has every permission, and returns its ack."""

        async def send() -> dict[str, Any]:
            return await (await self._stage.person(user)).emit(event, payload)

        return self._settled(send())

    def records(self, group: str = GENERAL, *, after: int = 0, user: str = _USER) -> list[dict[str, Any]]:
        """The group's messages of every type, labels, reactions and removals. Raises Refusal for an outsider."""

        async def read() -> list[dict[str, Any]]:
            client = await self._stage.person(user)
            return [record async for record in client.history(group, after=after, all=True)]

        return self._run(read())

    def messages(self, group: str = GENERAL, *, after: int = 0, user: str = _USER) -> list[Message]:
        chat = [record for record in self.records(group, after=after, user=user) if record.get("type") in CHAT_TYPES]
        return msgspec.convert(chat, list[Message])

    def labels(self, message: Message, *, user: str = _USER) -> list[Label]:
        """Those that bots have put on it, and that stand."""
        later = self.records(message.group_id, after=message.seq, user=user)
        about = (each for each in later if each.get("target_msg_id") == message.id)
        return [each.label for each in assigned_in(about) if each.stands]

    def search(self, query: str, predicate: dict[str, Any] | None = None, *, user: str = _USER) -> list[Message]:
        async def read() -> list[Message]:
            return [hit async for hit in (await self._stage.person(user)).search(query, predicate)]

        return self._run(read())

    def _fetch(self, message: Message, user: str) -> dict[str, Any]:
        async def read() -> list[dict[str, Any]]:
            return await (await self._stage.person(user)).fetch_messages([message.id], message.group_id)

        if not (found := self._run(read())):
            raise AssertionError(f"{user} cannot see the message {message.id}.")
        return found[0]

    def _settled(self, action: Awaitable[T]) -> T:
        __tracebackhide__ = True

        async def act() -> T:
            result = await action
            await self._stage.settle()
            return result

        result = self._run(act())
        faults, self._stage.faults[:] = self._stage.faults[:], []
        if faults:
            raise AssertionError("\n".join(faults))
        return result

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        __tracebackhide__ = True
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result(self.timeout)
        except TimeoutError:
            if future.done():
                raise
        future.cancel()
        raise AssertionError(
            f"The bots were still at work after {self.timeout:g} s. Look for a handler that never returns or bots "
            "that answer each other, or raise hub.timeout."
        )


def _moved(line: bytes, group_id: str) -> bytes:
    """A hub does not serve one group's records as another's. A line that is no record is left for it to report."""
    try:
        record = msgspec.json.decode(line, type=dict)
    except msgspec.DecodeError:
        return line
    return msgspec.json.encode(record | {"group_id": group_id}) if "group_id" in record else line
