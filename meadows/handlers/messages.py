"""Posting: chat messages, RPC requests and responses, and form submissions."""

import re

from meadows.events.labelling import facts
from meadows.events.mentioning import find_mentions, has_at_sign
from meadows.events.records import CommandDone
from meadows.handlers.addressing import address, summary_of
from meadows.handlers.checks import check_content, check_message_id, check_origins, checked_labels, sanitised
from meadows.handlers.context import NOTHING, Context, Decision
from meadows.protocol import Message, MessageType, QuotedMessage, Refusal
from meadows.protocol.commands import AboutMessage, Post, SubmitForm
from meadows.protocol.names import GENERAL

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CHOOSABLE: dict[str | None, MessageType] = {
    kind.value: kind for kind in (MessageType.RPC_REQUEST, MessageType.RPC_RESPONSE, MessageType.FORM_SUBMISSION)
}
_USER, _BOT = MessageType.USER, MessageType.BOT


def post(command: Post, context: Context, chat_type: MessageType | None = None) -> Decision[Message | None]:
    """For a message that is sent again, the value is the one that was stored first."""
    if command.id is not None and (earlier := _retry(command.id, context)):
        return earlier
    content = command.content
    chosen = _CHOOSABLE.get(command.type)
    check_content(content, may_be_empty=chosen is not None)
    message = new_message(
        context,
        chosen or chat_type or (_USER if context.bot_name is None else _BOT),
        command.group_id or GENERAL,
        content,
    )
    if command.id:
        message.id = command.id
    if command.uuid and _UUID.fullmatch(command.uuid):
        message.uuid = command.uuid
    if command.metadata:
        message.metadata = sanitised(command.metadata)
    if command.references:
        message.references = command.references
    if command.quoted_message:
        message.quoted_message = QuotedMessage(context.message(command.quoted_message.id).id)
    message.original_command = command.original_command
    if command.labels:
        message.labels = checked_labels(command.labels)
        check_origins(facts(message), message.user_id)

    if command.to is not None:
        message.to = tuple(dict.fromkeys(command.to))
        for recipient in message.to:
            context.check_known(recipient)

    if chosen:
        sent_to = message.group_id
        stream = address(message, command.reply_to, context)
        return Decision(
            None, stream, (message,), None if message.group_id == sent_to else {"group_id": message.group_id}
        )
    stream, opening = context.opened_group(message.group_id)
    if has_at_sign(content):
        message.mentions = mentions = find_mentions(content, context.live.is_handle)
        message.is_everyone = context.may("mention-all") and any(each.is_of_everyone for each in mentions)
    if message.mentions or opening.direct:
        message.command_for = context.live.bot_to_keep_for(message, opening)
    return Decision(None, stream, (message,))


def post_by_webhook(command: Post, context: Context) -> Decision[Message | None]:
    return post(command, context, MessageType.WEBHOOK)


def submit_form(command: SubmitForm, context: Context) -> Decision[Message | None]:
    envelope = Post(
        id=command.id,
        type=MessageType.FORM_SUBMISSION,
        group_id=command.group_id,
        content=summary_of(command.form_data),
        labels=[command.answer_label] if command.answer_label and not command.reply_to else None,
        metadata={"meadows": {"form_handling": {"response": command.form_data}}},
        reply_to=command.reply_to,
    )
    return post(envelope, context)


def finish_command(command: AboutMessage, context: Context) -> Decision[None]:
    """An acknowledgement may be repeated, or come after its command has expired."""
    found = context.history.find(command.message_id)
    if not (found and context.history.is_unfinished(found) and found.read().command_for == context.sender.sub):
        return NOTHING
    record = CommandDone(timestamp=context.clock.now(), message_id=found.id, user_id=context.sender.sub)
    return Decision(None, found.stream, (record,))


def new_message(context: Context, kind: MessageType, group_id: str, content: str) -> Message:
    timestamp, message_id, uuid = context.clock.stamp()
    return Message(
        id=message_id,
        uuid=uuid,
        type=kind,
        user_id=context.sender.sub,
        username=context.username,
        bot_name=context.bot_name,
        group_id=group_id,
        content=content,
        timestamp=timestamp,
        is_everyone=False,
        removed=False,
    )


def _retry(message_id: str, context: Context) -> Decision[Message] | None:
    check_message_id(message_id)
    if not (found := context.history.find(message_id)):
        if context.live.streamer_of(message_id) not in (None, context.sender.sub):
            raise Refusal("id_taken", "Someone else is streaming a message under this id. Send it under a new one.")
        return None
    first = found.read()
    if first.user_id != context.sender.sub:
        raise Refusal("id_taken", "Someone else's message has this id. Send it under a new one.")
    ack = {"id": message_id, "seq": found.seq, "group_id": found.group_id, "duplicate": True}
    return Decision(first, found.stream, ack=ack)
