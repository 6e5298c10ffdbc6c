"""Messages that travel by label: which group each goes to, whom it is for, and who may send it.

An answer or a response goes to the group of what it answers, and is as private as that is.
"""

from typing import Any

from meadows.events.pairing import named_provider
from meadows.events.stream import Stream
from meadows.handlers.checks import answer_label_in
from meadows.handlers.context import Context
from meadows.handlers.hidden_fields import hidden_fields
from meadows.projections.ahead import Found
from meadows.protocol import Message, MessageType, Refusal
from meadows.protocol.labels import request_id_of
from meadows.protocol.refusal import shown

_SUBMISSION, _RESPONSE = MessageType.FORM_SUBMISSION, MessageType.RPC_RESPONSE


def address(message: Message, reply_to: str | None, context: Context) -> Stream:
    if not message.labels and not (message.type is _SUBMISSION and reply_to):
        remedy = "`reply_to` or `answer_label`" if message.type is _SUBMISSION else "`labels`"
        raise Refusal("label_required", f"A {message.type} travels by label alone. Give it {remedy}.")
    if message.type is _SUBMISSION:
        return _address_answer(message, reply_to, context)
    if message.type is _RESPONSE:
        return _address_response(message, reply_to, context)
    if message.to is not None and (provider := named_provider(message)) and provider not in message.to:
        message.to = (*message.to, provider)
    return context.group(message.group_id)


def form_answered_by(answer: Message, context: Context) -> Found | None:
    """The published page names no form, so there the group's latest with that answer label is meant."""
    if answer.reply_to:
        return context.history.find(answer.reply_to)
    return context.history.latest_form(answer.group_id, answer.labels[0]) if answer.labels else None


def _address_answer(answer: Message, reply_to: str | None, context: Context) -> Stream:
    history = context.history
    if not reply_to:
        stream = context.group(answer.group_id)
        latest = form_answered_by(answer, context)
        form = latest and history.as_edited(latest)
        if latest and history.is_closed(latest) and context.sees(latest):
            raise _closed()
        if form and (form.to is not None or form.form_handling.get("sealed")):
            answer.to = (form.user_id,)
        elif answer.to is not None:
            answer.to = _bots_among(answer.to)
        return stream
    found = context.message(reply_to)
    if history.is_removed(found) or history.is_closed(found):
        raise _closed()
    form = history.as_edited(found)
    if not (label := answer_label_in(form.form_handling)):
        raise Refusal("not_a_form", f"The message {shown(reply_to)} has no answer label. Name a form's id.")
    _restore_hidden(answer, form)
    answer.labels, answer.group_id, answer.reply_to = (label,), found.group_id, reply_to
    if form.form_handling.get("sealed") or answer.to is not None:
        answer.to = (form.user_id,)
    elif form.to is not None:
        answer.to = (form.user_id, *_bots_among(form.to))
    return found.stream


def _closed() -> Refusal:
    return Refusal("form_closed", "This form has been closed or removed, and takes no more answers.")


def _restore_hidden(answer: Message, form: Message) -> None:
    markup, given = form.form_handling.get("form"), answer.form_handling.get("response")
    if not (isinstance(markup, str) and isinstance(given, dict) and (fixed := hidden_fields(markup))):
        return
    # Or an answer to one question of a quiz would pass for an answer to the next.
    if form.edited_at and any(given.get(name, value) != value for name, value in fixed.items()):
        raise Refusal("form_changed", "This form has changed since it was shown to you. Look again, then answer.")
    answer.form_handling["response"] = given | fixed
    if answer.content == summary_of(given):
        answer.content = summary_of(given | fixed)


def summary_of(form_data: dict[str, Any]) -> str:
    return ("Form submitted: " + ", ".join(f"{name} = {value}" for name, value in form_data.items()))[:1_000]


def _bots_among(recipients: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(each for each in recipients if each.startswith("bot-"))


def _address_response(response: Message, reply_to: str | None, context: Context) -> Stream:
    history, live, sender = context.history, context.live, response.user_id

    def may_be_meant(request_id: str, is_private: bool) -> bool:
        """A private request is still meant once it has a response, or a second one would be stored in the open."""
        if is_private and (request := history.find(request_id)):
            return live.provider_of(request_id) == sender or _sees(request, context)
        return not history.has_pending_response(request_id)

    reply_to = reply_to or live.request_answered_by(response, may_be_meant) or _forgotten_request(response, context)
    if not reply_to:
        return context.group(response.group_id)
    request = history.find(reply_to)
    if not (request and request.is_message and _sees(request, context)):
        raise Refusal("unknown_message", "There is no such request. It may have been in a group that is gone.")
    if live.provider_of(reply_to) != sender:
        raise Refusal("not_your_call", "This call is for another bot to answer. Leave those that are not for you.")
    response.group_id, response.reply_to = request.group_id, reply_to
    response.to = tuple(each for each in request.only if each != sender) if request.only else None
    return request.stream


def _sees(request: Found, context: Context) -> bool:
    if not (request.is_in_private or request.only) or context.sees(request):
        return True
    return request.read().type is MessageType.RPC_REQUEST and named_provider(request.read()) == context.sender.sub


def _forgotten_request(response: Message, context: Context) -> str | None:
    """A restart forgets the open calls. The response to one that had `to` must not become public for that."""
    if request_id := request_id_of(response.labels):
        for each in context.history.recent_restricted(response.group_id):
            is_named = each.type is MessageType.RPC_REQUEST and response.user_id in (each.to or ())
            if is_named and request_id_of(each.labels) == request_id:
                return each.id
    return None
