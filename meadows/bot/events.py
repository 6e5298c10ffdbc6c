"""What a decorated handler is given: something that happened, with the ways to answer it."""

from collections.abc import Collection
from typing import Any, Generic, TypeVar

import msgspec

from meadows.bot import forms
from meadows.bot.errors import UserError
from meadows.bot.indicator import Typing
from meadows.bot.labels import assigned_in
from meadows.bot.memory import Memory
from meadows.bot.sending import Sender
from meadows.client import Call, Payload, Pieces, Receipt
from meadows.client.envelopes import answering, service_label
from meadows.protocol import EventName, Message
from meadows.protocol.claims import name_in
from meadows.protocol.envelope import form_handling_in
from meadows.protocol.mentions import mentions_on
from meadows.protocol.text import rest_of

T = TypeVar("T")


class BotEvent:
    """Its methods send without waiting, and return a Receipt.

    What they post has the message's own audience. `private=True` is for its sender alone, and `private=False` for
    the whole group.
    """

    __slots__ = ("bot", "data", "group_id", "is_backfill", "message_id", "sender")

    def __init__(self, bot: Sender, data: Payload, message_id: str, sender: str) -> None:
        self.bot = bot
        self.data = data
        """The frame's payload."""
        self.group_id: str = data["group_id"]
        self.is_backfill = False
        """It is from history, or is a label that another bot made from history."""
        self.message_id = message_id
        self.sender = sender
        """Who wrote the message: `user-NAME` or `bot-NAME`."""

    @property
    def author(self) -> str:
        return name_in(self.sender)

    @property
    def author_name(self) -> str:
        """As people see it. A frame that does not have that, such as a label's, gives the handle."""
        return str(self.data.get("username") or self.data.get("bot_name") or self.author)

    @property
    def is_private(self) -> bool:
        """Whether the message has a `to`, or is in a private group or a direct conversation."""
        return self.bot.client.audiences.is_private(self.data)

    @property
    def memory(self) -> Memory:
        """A dict for this group that survives restarts."""
        return self.bot.memory_of(self.group_id, self.message_id)

    def reply(self, content: str | Pieces, *, private: bool | None = None) -> Receipt[Payload]:
        """Posts in the message's group, quoting it."""
        return self.bot.send(content, self.group_id, self._quoted_id, to=self._to(private))

    def say(self, content: str | Pieces, *, private: bool | None = None) -> Receipt[Payload]:
        """Posts in the message's group."""
        return self.bot.send(content, self.group_id, to=self._to(private))

    def label(self, name: str, /, *, version: str | None = None, **metadata: Any) -> Receipt[Payload]:
        """Labels the message. The origin is the bot, and the version is the bot's unless given."""
        bot = self.bot
        label = (bot.id, name, version or bot.version, metadata or None)
        return bot.emit_label(self.message_id, [label], backfill=self.is_backfill)

    def unlabel(self, name: str, /, *, version: str | None = None) -> Receipt[int]:
        """Supersedes the bot's own labels of this name, of one version or of all. The receipt gives their number."""
        bot = self.bot
        # The fetch goes out at once, so that a label which the handler adds next is not among these.
        found = bot.fetch_messages([self.message_id], self.group_id)

        async def supersede() -> int:
            own = (each.label for each in assigned_in(await found) if each.stands and each.applied_by == bot.id)
            named = [label for label in own if label.label == name and version in (None, label.semver)]
            return sum([(await each)["superseded"] for each in bot.supersede_labels(self.message_id, named)])

        return bot.client.run(supersede)

    def react(self, emoji: str) -> Receipt[Payload]:
        """The same again takes it back."""
        return self.bot.client.post(EventName.ADD_REACTION, {"emoji": emoji, "target_message_id": self.message_id})

    def call(
        self,
        service: str,
        content: object = "",
        *,
        provider: str | None = None,
        version: str = "1.0.0",
        timeout: float = 30.0,
    ) -> Call:
        """`Bot.call` with the message's audience. The request quotes the message, so that its trace shows the call."""
        group_id, to = self.bot.privacy.place_call(self.group_id, self.data)
        return self.bot.client.request(
            service_label(service),
            content,
            semver=version,
            timeout=timeout,
            group_id=group_id,
            quoted_message_id=self.message_id if group_id == self.group_id else None,
            provider=provider,
            to=to,
        )

    def ask(
        self,
        content: str,
        form: type | str,
        html: str | None = None,
        *,
        values: object = None,
        hidden: Collection[str] = (),
        submit: str = "Submit",
        shared: bool = False,
        private: bool | None = None,
    ) -> Receipt[Payload]:
        """Posts a form that quotes the message. See `Bot.ask`."""
        options: Payload = {"values": values, "hidden": hidden, "submit": submit, "shared": shared}
        options |= {"group_id": self.group_id, "quoted_message_id": self._quoted_id, "to": self._to(private)}
        return self.bot.ask(content, form, html, **options)

    def typing(self) -> Typing:
        """Shows the bot as typing for the length of a `with`, unless that would give away a message with `to`."""
        return Typing(self.bot.client, None if "to" in self.data else self.group_id)

    def reply_chain(self, limit: int = 50) -> Receipt[list[Message]]:
        """The message, after those that lead up to it by quoting. It holds only what the message's audience sees."""
        return self.bot.client.run(self._read_chain, limit)

    async def _read_chain(self, limit: int) -> list[Message]:
        chain: list[Message] = []
        wanted = self._quoted_id
        while wanted and len(chain) < limit:
            found = await self.bot.fetch_messages([wanted], self.group_id)
            if not found or found[0]["removed"]:
                break
            chain.append(message := msgspec.convert(found[0], Message))
            quote = message.quoted_message
            wanted = quote.id if quote and not quote.removed else None
        return chain[::-1]

    @property
    def _quoted_id(self) -> str | None:
        return self.message_id

    def _to(self, private: bool | None) -> list[str] | None:
        if private is None:
            return answering(self.data, self.bot.id) if "to" in self.data else None
        return [self.sender] if private else None


class PatternEvent(BotEvent):
    __slots__ = ()

    @property
    def text(self) -> str:
        """The part of the message that matched."""
        return str(self.data["matched_text"])

    def fetch_message(self) -> Receipt[Message]:
        records = self.bot.fetch_messages([self.message_id], self.group_id)
        return records.then(lambda _: msgspec.convert(records.value[0], Message))


class MessageEvent(BotEvent):
    __slots__ = ("content",)

    def __init__(self, bot: Sender, envelope: Payload) -> None:
        super().__init__(bot, envelope, envelope["id"], envelope["user_id"])
        self.content: str = envelope["content"]

    @property
    def message(self) -> Message:
        return msgspec.convert(self.data, Message)


class Context(MessageEvent):
    """The message that called a command or a service."""

    __slots__ = ()

    @property
    def thread(self) -> list[Message]:
        """For a command, the last messages of its group, this one included."""
        return msgspec.convert(self.data.get("thread_context", []), list[Message])

    def reply(self, content: str | Pieces, *, private: bool | None = None) -> Receipt[Payload]:
        command = None if private is False and "to" in self.data else self.content
        return self.bot.send(content, self.group_id, self.message_id, to=self._to(private), original_command=command)


class MentionEvent(Context):
    """Free text for the bot: a message that names it, replies to it, or is in a conversation with it."""

    __slots__ = ()

    @property
    def text(self) -> str:
        """The content without the `@name` that it begins with."""
        own = [each for each in mentions_on(self.data)[:1] if each.is_of(self.bot.id)]
        said = own[0].said_to(self.content) if own else None
        return (rest_of(self.content, 0) if said is None else said).rstrip()


class LabelEvent(MessageEvent):
    """A label, and the message that it is on."""

    __slots__ = ("applied_by", "metadata", "name", "origin", "version")

    def __init__(self, bot: Sender, envelope: Payload, label: Payload, applied_by: str) -> None:
        super().__init__(bot, envelope)
        self.origin: str = label["origin"]
        self.name: str = label["label"]
        self.version: str = label["semver"]
        self.metadata: Payload = label["metadata"] or {}
        self.applied_by = applied_by


class FormEvent(MessageEvent, Generic[T]):
    """A submission. Here `private=False` is for all who can see the form."""

    __slots__ = ("_form", "answers", "form_id")

    answers: T
    """The validated model, or for a form that was written in HTML, a dict."""

    def __init__(self, bot: Sender, envelope: Payload, form: Payload | None = None) -> None:
        super().__init__(bot, envelope)
        self.form_id: str | None = envelope.get("reply_to")
        self._form = form or {}

    @property
    def form_message(self) -> Message | None:
        """The form as it stood when this answer was taken up. The published page does not say which it answers."""
        return msgspec.convert(self._form, Message) if self._form else None

    def edit(
        self, content: str, form: type | str | None = None, html: str | None = None, **options: Any
    ) -> Receipt[Payload]:
        """Changes the form's message. See `Bot.edit`. A new form is as sealed as the old, unless `shared` is given."""
        handling = form_handling_in(self._form.get("metadata"))
        options.setdefault("shared", bool(handling) and not handling.get("sealed"))
        return self.bot.edit(self._standing_form_id(), content, form, html, **options)

    def close(self) -> Receipt[Payload]:
        return self.bot.close_form(self._standing_form_id())

    def _standing_form_id(self) -> str:
        if not self._form or self._form["removed"]:
            raise UserError("The form that this answers is gone, or the answer does not say which it is.")
        return str(self._form["id"])

    @property
    def _quoted_id(self) -> str | None:
        """The form, since the room cannot see the submission."""
        return self.form_id

    def read(self, form: type | str) -> None:
        response = self.message.form_handling.get("response")
        answers: Any = response if isinstance(response, dict) else {}
        given = form_handling_in(self._form.get("metadata")).get("given")
        self.answers = answers if isinstance(form, str) else forms.validated(form, answers, given)

    def _to(self, private: bool | None) -> list[str] | None:
        return answering(self._form, self.bot.id) if private is False else super()._to(private)
