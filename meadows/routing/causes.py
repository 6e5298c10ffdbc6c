"""What caused a bot's message. That decides who pays for it, and whether bots are answering each other for ever.

A bot may name the cause, and one that acknowledges commands always does. For any other the hub infers it:

- A message that quotes or answers another was caused by that.
- A request from a service that owes a response was caused by the request that it was handed last.
- A chat message answers the oldest prompt in its group that has no reply: a command, or what a person or hook
  sent that matched one of the bot's rules.
- Failing that, it answers the other bot's message if two bots are taking turns in a room with hardly a pause.
"""

import time
from collections import OrderedDict, deque

from meadows.protocol import Message, MessageType, Refusal, limits
from meadows.protocol.names import CHAT_TYPES
from meadows.routing.connection import Connection

_HOPS_KEPT = 50_000
_PROMPTS_KEPT = 1_000
_BOTS_PROMPT_SECONDS = 10.0
_TURN_SECONDS = 0.5
_BOT, _REQUEST, _RESPONSE = MessageType.BOT, MessageType.RPC_REQUEST, MessageType.RPC_RESPONSE


class Causes:
    def __init__(self) -> None:
        self._hops: OrderedDict[str, int] = OrderedDict()
        """By message id, how many bots' messages in a row led to it."""
        self._turns: dict[str, tuple[str, str, str, float]] = {}
        """By group: the bot that wrote last, the bot before it, and the id and time of the last message."""

    def prompt(self, bot: Connection, message: Message) -> None:
        if not bot.names_causes:
            bot.prompts = bot.prompts or deque(maxlen=_PROMPTS_KEPT)
            if bot.prompts and bot.prompts[-1][1] == message.id:
                return
            seconds = limits.COMMAND_SECONDS if message.type is not _BOT else _BOTS_PROMPT_SECONDS
            bot.prompts.append((message.group_id, message.id, time.monotonic() + seconds))

    def of(self, bot: Connection, message: Message, named: str | None) -> str | None:
        quoted = message.quoted_message
        cause = named or message.reply_to or (quoted and quoted.id) or None
        if not bot.names_causes and cause is None:
            if message.type in CHAT_TYPES:
                cause = self.prompt_for(bot, message.group_id) or self._turn_before(message)
            elif message.type is _REQUEST and bot.answers_owed:
                cause = bot.last_request_id
        return cause

    def check(self, message: Message, cause: str | None) -> None:
        """Raises Refusal if the message would go on with a loop. A response is let through, since a caller waits."""
        if cause and message.type is not _RESPONSE and self._hops.get(cause, 0) >= limits.BOT_REPLY_HOPS:
            raise Refusal(
                "runaway_replies",
                f"Bots have answered each other {limits.BOT_REPLY_HOPS:,} times in a row, which looks like a loop. "
                "Make this bot ignore other bots' messages, or give it a reason to stop.",
            )

    def prompt_for(self, bot: Connection, group_id: str | None) -> str | None:
        """Takes the oldest prompt in a group, or in any. After the last, further replies are taken to be to that."""
        prompts, now = bot.prompts, time.monotonic()
        while prompts and prompts[0][2] < now:
            prompts.popleft()
        if prompts and (prompt := next((each for each in prompts if group_id in (None, each[0])), None)):
            prompts.remove(prompt)
            bot.last_prompt = (prompt[0], prompt[1], now + _BOTS_PROMPT_SECONDS)
        last = bot.last_prompt
        return last[1] if last and group_id in (None, last[0]) and last[2] > now else None

    def note(self, message: Message, cause: str | None) -> None:
        """For a bot's message that has been committed."""
        if cause:
            self._hops[message.id] = self._hops.get(cause, 0) + 1
            if len(self._hops) > _HOPS_KEPT:
                self._hops.popitem(last=False)
        if message.type is _BOT:
            before = self._turns.get(message.group_id)
            self._turns[message.group_id] = (message.user_id, before[0] if before else "", message.id, time.monotonic())

    def _turn_before(self, message: Message) -> str | None:
        last, before, message_id, at = self._turns.get(message.group_id, ("", "", "", 0.0))
        return message_id if before == message.user_id != last and time.monotonic() - at < _TURN_SECONDS else None
