"""What whoever asked hears of a handler's result or failure."""

from collections.abc import Coroutine
from typing import Any

from meadows.bot.errors import UserError
from meadows.bot.events import BotEvent
from meadows.client import Delivery, Handler, Pieces, Receipt, is_stream


def reply_with(event: BotEvent, result: object) -> Coroutine[Any, Any, None] | None:
    """For a stream, it returns the work of sending it. The handler counts as running until that is done."""
    if isinstance(result, str) and result.strip():
        event.reply(result)
    return _stream(event, result) if result is not None and is_stream(result) else None


def reply_with_any(event: BotEvent, result: object) -> Coroutine[Any, Any, None] | None:
    """A command's result need not be text."""
    is_special = result is None or isinstance(result, Receipt) or is_stream(result)
    return reply_with(event, result if is_special else str(result))


async def _stream(event: BotEvent, pieces: Pieces) -> None:
    await event.reply(pieces)


def tell(event: BotEvent, text: str, delivery: Delivery) -> None:
    """Replies as a handler would, so that the reply has its cause and is not posted twice."""

    async def own_words() -> str:
        return text

    delivery.run(Handler(own_words, reply_with), (), event)


def tell_user_error(event: BotEvent, error: Exception) -> bool:
    if isinstance(error, UserError):
        event.reply(str(error))
    return isinstance(error, UserError)


def apologise(name: str, event: BotEvent, error: Exception) -> bool:
    """It gives no details, since an exception's text may hold what the room should not see."""
    if not (told := tell_user_error(event, error)):
        event.reply(f"Sorry, `{name}` failed. The bot's log says why.")
    return told
