"""Things said about a message: labels, reactions, removal, link clicks."""

from meadows.events.records import LabelsAssigned, LinkClicked, MessageRemoved, ReactionRemoved
from meadows.handlers.checks import check_origins, checked_labels
from meadows.handlers.context import Context, Decision
from meadows.handlers.messages import new_message
from meadows.protocol import MessageType, Refusal, limits
from meadows.protocol.commands import AboutMessage, AssignLabels, ClickLink, React
from meadows.protocol.labels import as_object


def assign_labels(command: AssignLabels, context: Context) -> Decision:
    bot = context.sender.sub
    group, target = context.state.target(command.target_msg_id)
    labels = checked_labels(command.labels)
    check_origins(labels, bot)
    fresh = [as_object(label) for label in labels if not group.dedup.has(label, target)]
    if not fresh:
        return Decision(group, ack={"applied": 0})
    if group.dedup.piled_on.get((target, bot), 0) + len(fresh) > limits.LABELS_PER_BOT_WHEN_CROWDED:
        raise Refusal(
            "runaway_labels",
            f"This bot has put over {limits.LABELS_PER_BOT_WHEN_CROWDED:,} labels on one message, which looks "
            "like a loop. Check that it does not answer a label with a new version of it.",
        )
    record = LabelsAssigned(
        timestamp=context.clock.now(), target_msg_id=command.target_msg_id, applied_by=bot, labels=fresh
    )
    return Decision(group, (record,), {"applied": len(fresh)})


def remove_message(command: AboutMessage, context: Context) -> Decision:
    group, seq = context.state.target(command.message_id)
    if group.message(seq).user_id != context.sender.sub:
        context.require("moderate", "Removing someone else's message")
    if seq in group.removed_at:
        return Decision(group)
    record = MessageRemoved(timestamp=context.clock.now(), message_id=command.message_id, removed_by=context.sender.sub)
    return Decision(group, (record,))


def toggle_reaction(command: React, context: Context) -> Decision:
    if (removal := remove_reaction(command, context, toggled=True)).records:
        return removal
    group, _ = context.state.target(command.target_message_id)
    reaction = new_message(context, MessageType.REACTION, group.id, "")
    reaction.emoji, reaction.target_message_id = command.emoji, command.target_message_id
    return Decision(group, (reaction,))


def remove_reaction(command: React, context: Context, *, toggled: bool = False) -> Decision:
    group, target = context.state.target(command.target_message_id)
    if not (standing := group.reactions.get((target, context.sender.sub, command.emoji))):
        return Decision(group)
    record = ReactionRemoved(
        timestamp=context.clock.now(),
        reaction_id=group.message(standing).id,
        target_message_id=command.target_message_id,
        emoji=command.emoji,
        user_id=context.sender.sub,
        toggled=toggled,
    )
    return Decision(group, (record,), {"removed": True})


def click_link(command: ClickLink, context: Context) -> Decision:
    group, _ = context.state.target(command.message_id)
    record = LinkClicked(
        timestamp=context.clock.now(),
        message_id=command.message_id,
        user_id=context.sender.sub,
        url=command.url,
    )
    return Decision(group, (record,))
