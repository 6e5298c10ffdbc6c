"""Commands on their way to their bots, and what their askers are told meanwhile.

A command waits while its bot is away or is not reading, and while its asker has many others unanswered. Askers take
turns, so one who asks in a tight loop delays only themselves. The log has the commands that must outlive a restart.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import msgspec

from meadows.events.records import GroupCreated
from meadows.protocol import EventName, Message, MessageType, limits
from meadows.protocol.claims import name_in
from meadows.protocol.times import seconds_of
from meadows.reader import Readers, Served
from meadows.routing import frames
from meadows.routing.bots import Addressee, Bots
from meadows.routing.causes import Causes
from meadows.routing.connection import Connection
from meadows.routing.rooms import Rooms

_COMMAND_PREFIX = frames.prefix(EventName.BOT_COMMAND)
_UNANSWERED = 32
_FORGIVEN_PER_SECOND = 2.0
"""Not every command gets a reply, so an asker's unanswered ones count for less as time passes."""
_BACKLOG_BYTES = 1_000_000
_ROUND_SECONDS = 0.05
_ROUND_COMMANDS = 100

_SENTENCES = {
    "away": "{} is not connected. It gets this if it returns within ten minutes.",
    "held": "{} is busy with earlier commands. This one waits its turn.",
    "delivered": "{} has got this.",
    "dropped": "{} never got this. Send it again.",
}
_REPLY_SENTENCES = {
    "held": "The reply of {} is held back.",
    "delivered": "{} has replied.",
    "refused": "The hub refused the reply of {}.",
}
_ANSWER_WAITS = "{} is not connected. Your answer is stored."


@dataclass(slots=True, eq=False)
class _Command:
    id: str
    group_id: str
    asker: str
    expires_at: float
    is_kept: bool
    is_answer: bool = False
    """A form's answer travels by subscription. It is here only so that whoever gave it learns of the wait."""
    status: str = ""
    taker: Connection | None = None
    """It is chosen in the log's order and not when the command is handed over, so all hubs choose the same."""


@dataclass(slots=True)
class _Queue:
    """One asker's commands for one bot."""

    waiting: deque[_Command] = field(default_factory=deque)
    unanswered: float = 0.0
    counted_at: float = 0.0


@dataclass(slots=True)
class _Inbox:
    queues: dict[str, _Queue] = field(default_factory=dict)
    handed: dict[str, tuple[_Command, Connection]] = field(default_factory=dict)
    """Until a bot that acknowledges has done so, or any other has replied."""


class Inboxes:
    def __init__(self, readers: Readers, rooms: Rooms, bots: Bots, causes: Causes) -> None:
        self.is_paced = True
        self.is_shared = False
        """In a cluster every command is kept, since its `command_done` is how the other hubs learn of its end."""
        self.tell_elsewhere: Callable[[str, str, bytes], None] = lambda user_id, group_id, frame: None
        self.on_done: Callable[[str, str], None] = lambda bot, message_id: None
        """Told of a kept command that its bot will not acknowledge."""
        self.on_flood: Callable[[str, str], None] = lambda asker, what: None
        self._readers = readers
        self._rooms = rooms
        self._bots = bots
        self._causes = causes
        self._inboxes: dict[str, _Inbox] = {}
        self._timer: asyncio.TimerHandle | None = None

    def bot_to_keep_for(self, message: Message, group: GroupCreated) -> str | None:
        if not (addressee := self._bots.addressee(message, group)) or not (bot := addressee.bot):
            return None
        speaker = self._bots.speaker(bot)
        is_kept = self.is_shared or speaker is None or speaker[1].acknowledges
        return bot if is_kept and not self._is_full(bot, message.user_id) else None

    def route(self, served: Served, message: Message, sender: Connection | None) -> None:
        if not (addressee := self._bots.addressee(message, served.group.created)):
            return
        bot, name = addressee.bot, addressee.name
        if bot is None:
            _not_found(sender, name, f"There is no bot named {name}. Check the name against the list of bots.")
        elif not served.audience.includes(bot):
            _not_found(
                sender, name, f"This is private, and {name} cannot see it. Add that bot, or write to it directly."
            )
            if sender and not sender.is_remote:
                self._let_go(bot, _command_for(message, 0.0))
        else:
            self._offer(bot, _command_for(message, time.monotonic()), served, addressee, sender)

    def note_answer(self, answer: Message) -> None:
        form = self._readers.served(answer.reply_to or "")
        if form and isinstance(form.record, Message) and form.record.type is MessageType.BOT:
            bot = form.record.user_id
            if not self._rooms.is_online(bot) and not self._is_full(bot, answer.user_id):
                self._wait(bot, _command_for(answer, time.monotonic()), "away")

    def take_up(self) -> None:
        """The commands that the logs hold as unfinished, at the start."""
        for served in self._readers.unfinished_commands():
            if isinstance(message := served.record, Message) and message.command_for:
                age = max(0.0, time.time() - seconds_of(message.timestamp))
                if age < limits.COMMAND_SECONDS:
                    self._wait(message.command_for, _command_for(message, time.monotonic() - age), "away")

    def finish(self, bot: Connection, message_id: str) -> None:
        inbox = self._inboxes.get(bot.claims.sub)
        if inbox and (handed := inbox.handed.pop(message_id, None)) and (queue := inbox.queues.get(handed[0].asker)):
            queue.unanswered = max(0.0, queue.unanswered - 1)
            if queue.waiting:
                self._serve(bot.claims.sub, queue)

    def note_done(self, bot: str, message_id: str) -> None:
        """For a command that another hub's connection was to have, or that another hub has dropped."""
        if not (self.is_shared and (inbox := self._inboxes.get(bot))):
            return
        if handed := inbox.handed.get(message_id):
            if handed[1].is_remote:
                del inbox.handed[message_id]
        else:
            for queue in inbox.queues.values():
                if command := next((each for each in queue.waiting if each.id == message_id), None):
                    queue.waiting.remove(command)

    def assign(self, bot: str) -> None:
        """After one of the bot's connections has registered or ended."""
        if inbox := self._inboxes.get(bot):
            taker = speaker[0] if (speaker := self._bots.speaker(bot)) else None
            for command in chain.from_iterable(each.waiting for each in inbox.queues.values()):
                if command.taker is None or command.taker.closed:
                    command.taker = taker

    def take_back(self, connection: Connection) -> None:
        """What a connection that has ended did not acknowledge goes to the bot's next."""
        if inbox := self._inboxes.get(bot := connection.claims.sub):
            for command, _ in reversed([each for each in inbox.handed.values() if each[1] is connection]):
                del inbox.handed[command.id]
                queue = self._queue(bot, command.asker)
                queue.unanswered = 0.0
                if connection.names_causes or connection.is_remote:
                    queue.waiting.appendleft(command)
            self.assign(bot)

    def remind(self, asker: Connection) -> None:
        for bot, inbox in self._inboxes.items():
            for command in queue.waiting if (queue := inbox.queues.get(asker.claims.sub)) else ():
                if command.status and asker.reader.knows_of(command.group_id):
                    asker.emit(EventName.BOT_STATUS, _status(bot, command))

    def tell_of_reply(self, bot: Connection, cause: str, status: str, reason: str = "") -> None:
        if asked := bot.reader.standing(cause):
            sentence = f"{_REPLY_SENTENCES[status].format(bot.claims.name)} {reason}".strip()
            self._tell(bot.claims.sub, command := _command_for(asked, 0.0), status, sentence)
            frame = frames.event(EventName.BOT_STATUS, _status(bot.claims.sub, command, sentence))
            self.tell_elsewhere(command.asker, command.group_id, frame)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _offer(self, bot: str, command: _Command, served: Served, to: Addressee, sender: Connection | None) -> None:
        queue, speaker = self._queue(bot, command.asker), self._bots.speaker(bot)
        command.taker = speaker[0] if speaker else None
        if sender and sender.claims.unlimited:
            queue.unanswered = 0.0
        if speaker and not queue.waiting and self._has_room(speaker[0], queue):
            self._hand_over(bot, queue, command, served, to)
        elif self._is_full(bot, command.asker):
            self.on_flood(command.asker, f"It has {limits.WAITING_COMMANDS_PER_ASKER:,} commands waiting for {bot!r}.")
            self._tell(bot, command, "dropped")
            self._let_go(bot, command)
        else:
            self._wait(bot, command, "held" if speaker else "away")

    def _wait(self, bot: str, command: _Command, status: str) -> None:
        self._queue(bot, command.asker).waiting.append(command)
        self._tell(bot, command, status)

    def _has_room(self, connection: Connection, queue: _Queue) -> bool:
        if connection.is_remote:
            return True
        now = time.monotonic()
        queue.unanswered = max(0.0, queue.unanswered - (now - queue.counted_at) * _FORGIVEN_PER_SECOND)
        queue.counted_at = now
        if self.is_paced and queue.unanswered >= _UNANSWERED:
            return False
        return connection.outbox_bytes + connection.wire.backlog_bytes() < _BACKLOG_BYTES and not connection.slots

    def _serve(self, bot: str, queue: _Queue) -> bool:
        """Hands over the asker's next command if it can. It is read anew, since it may have been removed meanwhile."""
        taker = (command := queue.waiting[0]).taker
        if command.is_answer and self._rooms.is_online(bot):
            self._tell(bot, queue.waiting.popleft(), "delivered")
            return True
        if not (taker and self._has_room(taker, queue)):
            return False
        try:
            served = taker.reader.served(command.id)
        except OSError:  # The log is about to be read again.
            return False
        queue.waiting.popleft()
        if served and isinstance(message := served.record, Message):
            to = None if served.is_removed else self._bots.addressee(message, served.group.created)
            if to and to.bot == bot:
                self._hand_over(bot, queue, command, served, to)
                return True
        self._tell(bot, command, "dropped")
        self._let_go(bot, command)
        return True

    def _hand_over(self, bot: str, queue: _Queue, command: _Command, served: Served, to: Addressee) -> None:
        connection = command.taker
        assert connection and isinstance(served.record, Message)
        handed = self._inboxes[bot].handed
        handed[command.id] = (command, connection)
        if not connection.is_remote:
            about = self._bots.about(connection)
            connection.send(_command_frame(served, to, connection.reader.thread(served, about.context_limit)))
            self._causes.prompt(connection, served.record)
            queue.unanswered += 1
            if not about.acknowledges:
                self._let_go(bot, command)
                if len(handed) > limits.WAITING_COMMANDS_PER_ASKER:
                    del handed[next(iter(handed))]
        if command.status:
            self._tell(bot, command, "delivered")
            command.status = ""

    def _let_go(self, bot: str, command: _Command) -> None:
        if command.is_kept:
            self.on_done(bot, command.id)

    def _round(self) -> None:
        """Expires what is old, and gives each asker a turn until no more can be handed over."""
        self._timer, now = None, time.monotonic()
        for bot, inbox in list(self._inboxes.items()):
            while inbox.handed and (oldest := next(iter(inbox.handed.values()))[0]).expires_at < now:
                del inbox.handed[oldest.id]
            for asker, queue in list(inbox.queues.items()):
                self._review(bot, queue, now)
                if not queue.waiting and queue.unanswered < (now - queue.counted_at) * _FORGIVEN_PER_SECOND:
                    del inbox.queues[asker]
            for _ in zip(range(_ROUND_COMMANDS), self._turns(bot, inbox), strict=False):
                pass
            if not (inbox.queues or inbox.handed):
                del self._inboxes[bot]
        self._schedule()

    def _review(self, bot: str, queue: _Queue, now: float) -> None:
        while queue.waiting and queue.waiting[0].expires_at < now:
            command = queue.waiting.popleft()
            if not command.is_answer:
                self._tell(bot, command, "dropped")
        if queue.waiting and queue.waiting[0].status != "away" and not self._bots.speaker(bot):
            for command in queue.waiting:
                if command.status != "away":
                    self._tell(bot, command, "away")

    def _turns(self, bot: str, inbox: _Inbox) -> Iterator[None]:
        askers = deque(asker for asker, queue in inbox.queues.items() if queue.waiting)
        while askers:
            queue = inbox.queues[asker := askers.popleft()]
            if self._serve(bot, queue):
                inbox.queues[asker] = inbox.queues.pop(asker)  # In the next round it comes last.
                if queue.waiting:
                    askers.append(asker)
                yield

    def _queue(self, bot: str, asker: str) -> _Queue:
        if (inbox := self._inboxes.get(bot)) and (queue := inbox.queues.get(asker)):
            return queue
        queue = self._inboxes.setdefault(bot, _Inbox()).queues[asker] = _Queue()
        self._schedule()
        return queue

    def _is_full(self, bot: str, asker: str) -> bool:
        queue = inbox.queues.get(asker) if (inbox := self._inboxes.get(bot)) else None
        return self.is_paced and queue is not None and len(queue.waiting) >= limits.WAITING_COMMANDS_PER_ASKER

    def _schedule(self) -> None:
        if self._timer is None and self._inboxes:
            self._timer = asyncio.get_running_loop().call_later(_ROUND_SECONDS, self._round)

    def _tell(self, bot: str, command: _Command, status: str, sentence: str = "") -> None:
        command.status = status
        for connection in self._rooms.online.get(command.asker, ()):
            if connection.reader.knows_of(command.group_id):
                connection.emit(EventName.BOT_STATUS, _status(bot, command, sentence))


def _command_frame(served: Served, to: Addressee, context: list[bytes]) -> bytes:
    name, rest = to.command()
    rest = rest.rstrip()
    fields = {
        "command": name,
        "args": rest.split(),
        "raw_args": [rest] if rest else [],
        "message": msgspec.Raw(served.line),
        "thread_context": frames.array(context),
    }
    return frames.extended(_COMMAND_PREFIX, served.line, fields)


def _command_for(message: Message, sent_at: float) -> _Command:
    is_answer = message.type is MessageType.FORM_SUBMISSION
    expires_at = sent_at + limits.COMMAND_SECONDS
    return _Command(message.id, message.group_id, message.user_id, expires_at, bool(message.command_for), is_answer)


def _status(bot: str, command: _Command, sentence: str = "") -> dict[str, str]:
    usual = _ANSWER_WAITS if command.is_answer and command.status == "away" else _SENTENCES.get(command.status, "")
    about = {"bot_name": name_in(bot), "message_id": command.id, "group_id": command.group_id}
    return {**about, "status": command.status, "message": sentence or usual.format(name_in(bot))}


def _not_found(sender: Connection | None, name: str, hint: str) -> None:
    if sender:
        sender.emit(EventName.BOT_NOT_FOUND, {"name": name, "bot_name": name, "message": hint})
