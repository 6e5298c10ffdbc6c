"""From the answers to a form to its handler, and from the handler's outcome to whoever answered."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from meadows.bot import forms
from meadows.bot.errors import UserError
from meadows.bot.events import FormEvent
from meadows.bot.outcomes import reply_with
from meadows.bot.sending import Sender
from meadows.client import Delivery, Handler, Payload
from meadows.protocol import EventName

_FAILED = "Sorry, the bot failed on this answer. Its log says why."
# The hub refuses a larger result, and whoever answered would then wait for ever.
_ERRORS = 200
_ERROR_CHARS = 2_000


class Answers:
    """With `judges`, the handler's outcome is the result of each answer to the bot's own form."""

    def __init__(self, bot: Sender, form: type | str, function: Callable[..., Any], *, judges: bool) -> None:
        self._bot = bot
        self._form = form
        self._judges = judges
        self._handler = Handler(function, self._accept, self._refuse)

    def take(self, answer: Payload, delivery: Delivery) -> None:
        if answer["type"] == "form_submission" and not answer["removed"]:
            delivery.retries = False  # Whoever answered is told of a failure, and can answer again.
            posted = self._bot.fetch_messages([answer.get("reply_to", "")], answer["group_id"])
            delivery.after(posted, partial(self._run, answer, delivery))

    def _run(self, answer: Payload, delivery: Delivery, found: list[Payload]) -> None:
        event: FormEvent[Any] = FormEvent(self._bot, answer, found[0] if found else None)
        try:
            event.read(self._form)
        except Exception as error:  # A model's own validator may fail in any way.
            delivery.run(Handler(_validation, None, self._refuse), (error,), event)
        else:
            delivery.run(self._handler, (event,), event)

    def _accept(self, event: FormEvent[Any], result: object) -> object:
        if rest := reply_with(event, result):
            return rest
        if self._owes_result(event):
            self._bot.client.post(EventName.FORM_RESULT, {"submission_id": event.message_id})
        return None

    def _refuse(self, event: FormEvent[Any], error: Exception) -> bool:
        mistake = error if isinstance(error, UserError) else UserError(_FAILED)
        if self._owes_result(event):
            named = forms.by_control(self._form, mistake.errors)
            errors = {name: text[:_ERROR_CHARS] for name, text in islice(named.items(), _ERRORS)}
            self._bot.client.post(EventName.FORM_RESULT, {"submission_id": event.message_id, "errors": errors})
        else:
            event.reply(str(mistake), private=True)
        return mistake is error

    def _owes_result(self, event: FormEvent[Any]) -> bool:
        form = event.form_message
        return bool(self._judges and form and form.user_id == self._bot.id and form.form_handling.get("results"))


async def _validation(error: Exception) -> None:
    raise error
