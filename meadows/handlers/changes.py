"""Messages that change: edits, streams, the closing of forms, and what became of an answer."""

from meadows.events.mentioning import find_mentions, has_at_sign
from meadows.events.records import FormClosed, FormResult, MessageEdited
from meadows.handlers.addressing import form_answered_by
from meadows.handlers.checks import check_content, check_message_id, sanitised
from meadows.handlers.context import NOTHING, Context, Decision
from meadows.protocol import MessageType, Refusal
from meadows.protocol.commands import AboutMessage, EditMessage, GiveResult, StreamMessage
from meadows.protocol.names import CHAT_TYPES, GENERAL


def edit_message(command: EditMessage, context: Context) -> Decision[None]:
    target = context.message(command.message_id)
    message = context.history.as_edited(target)
    if message.user_id != context.sender.sub:
        raise Refusal("forbidden", "Only its author can edit a message. Reply to it instead.")
    if message.type not in CHAT_TYPES or context.history.is_removed(target):
        raise Refusal("not_editable", "Only a chat message that has not been removed can be edited. Send a new one.")
    check_content(command.content)
    metadata = message.metadata if command.metadata is None else sanitised(command.metadata) or {}
    if (command.content, metadata or None) == (message.content, message.metadata or None):
        return Decision(None, target.stream)
    record = MessageEdited(
        timestamp=context.clock.now(),
        message_id=message.id,
        user_id=message.user_id,
        content=command.content,
        mentions=find_mentions(command.content, context.live.is_handle) if has_at_sign(command.content) else None,
        metadata=metadata,
    )
    return Decision(None, target.stream, (record,))


def stream_message(command: StreamMessage, context: Context) -> Decision[None]:
    check_message_id(command.id)
    context.group(command.group_id or GENERAL)
    for recipient in command.to or ():
        context.check_known(recipient)
    if context.history.find(command.id):
        raise Refusal("id_taken", "A message with this id has been sent already. Edit it, or stream under a new id.")
    return NOTHING


def close_form(command: AboutMessage, context: Context) -> Decision[None]:
    target = context.message(command.message_id)
    form = context.history.as_edited(target)
    if form.type not in CHAT_TYPES or "answer_label" not in form.form_handling:
        raise Refusal("not_a_form", "This message has no answer label. Name a form's id.")
    if form.user_id != context.sender.sub:
        context.require("moderate", "Closing someone else's form")
    if context.history.is_closed(target):
        return Decision(None, target.stream)
    record = FormClosed(timestamp=context.clock.now(), message_id=form.id, closed_by=context.sender.sub)
    return Decision(None, target.stream, (record,))


def give_result(command: GiveResult, context: Context) -> Decision[None]:
    target = context.message(command.submission_id)
    if (answer := target.read()).type is not MessageType.FORM_SUBMISSION:
        raise Refusal("not_an_answer", "This message is no answer to a form. Name a submission's id.")
    form = form_answered_by(answer, context)
    if form is None or form.read().user_id != context.sender.sub:
        raise Refusal("forbidden", "Only a form's sender can say what became of an answer.")
    if context.history.is_removed(target):
        return Decision(None, target.stream)  # The errors might repeat what was removed.
    record = FormResult(
        timestamp=context.clock.now(),
        submission_id=answer.id,
        message_id=form.id,
        user_id=context.sender.sub,
        errors=command.errors or None,
    )
    return Decision(None, target.stream, (record,))
