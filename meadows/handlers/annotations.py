"""Things said about a message: labels, reactions, removal, link clicks."""

from itertools import starmap

from meadows.events.emoji import qualified
from meadows.events.records import LabelsAssigned, LabelsSuperseded, LinkClicked, MessageRemoved, ReactionRemoved
from meadows.handlers.checks import check_origins, checked_labels
from meadows.handlers.context import Context, Decision
from meadows.handlers.messages import new_message
from meadows.projections.ahead import Found
from meadows.protocol import MessageType, Refusal, limits
from meadows.protocol.commands import AboutLabels, AboutMessage, AssignLabels, ClickLink, React, RemoveReaction
from meadows.protocol.labels import AppliedLabel, LabelObject

_REACTION = MessageType.REACTION


def assign_labels(command: AssignLabels, context: Context) -> Decision[None]:
    bot = context.sender.sub
    target = context.message(command.target_msg_id)
    labels = checked_labels(command.labels)
    check_origins(labels, bot)
    is_free = True
    if not context.history.is_new_to(target, bot):
        known = context.history.labelling(target)
        if not (labels := tuple(label for label in labels if (bot, *label[:3]) not in known.labels)):
            return Decision(None, target.stream, ack={"applied": 0})
        if known.piled_on.get(bot, 0) + len(labels) > limits.LABELS_PER_BOT_WHEN_CROWDED:
            raise Refusal(
                "runaway_labels",
                f"This bot has put over {limits.LABELS_PER_BOT_WHEN_CROWDED:,} labels on one message, which looks "
                "like a loop. Check that it does not answer a label with a new version of it.",
            )
        is_free = sum(each[0] == bot for each in known.labels) < limits.FREE_LABELS
    if not (fresh := list(starmap(LabelObject, labels))):
        return Decision(None, target.stream, ack={"applied": 0})
    record = LabelsAssigned(
        timestamp=context.clock.now(),
        target_msg_id=command.target_msg_id,
        applied_by=bot,
        labels=fresh,
        backfill=command.backfill,
    )
    return Decision(None, target.stream, (record,), {"applied": len(fresh)}, is_free)


def supersede_labels(command: AboutLabels, context: Context) -> Decision[None]:
    """Of the same label from several identities, a moderator supersedes all, and anyone else their own."""
    target, sender = context.message(command.target_msg_id), context.sender.sub
    named = {(each.origin, each.label, each.semver) for each in command.labels if each.origin != "meadows"}
    known = context.history.labelling(target)
    applied = [AppliedLabel(*each) for each in sorted(known.labels) if each[1:] in named]
    if not context.may("moderate"):
        if applied and all(each.applied_by != sender for each in applied):
            context.require("moderate", "Superseding someone else's label")
        applied = [each for each in applied if each.applied_by == sender]
    if not (standing := [each for each in applied if each not in known.superseded]):
        return Decision(None, target.stream, ack={"superseded": 0})
    record = LabelsSuperseded(
        timestamp=context.clock.now(), target_msg_id=target.id, superseded_by=sender, labels=standing
    )
    return Decision(None, target.stream, (record,), {"superseded": len(standing)}, is_free=True)


def remove_message(command: AboutMessage, context: Context) -> Decision[None]:
    target = context.message(command.message_id)
    if target.read().user_id != context.sender.sub:
        context.require("moderate", "Removing someone else's message")
    if context.history.is_removed(target):
        return Decision(None, target.stream)
    record = MessageRemoved(timestamp=context.clock.now(), message_id=command.message_id, removed_by=context.sender.sub)
    return Decision(None, target.stream, (record,))


def toggle_reaction(command: React, context: Context) -> Decision[None]:
    target, emoji = context.message(command.target_message_id), qualified(command.emoji)
    if removal := _take_back(target, context.sender.sub, emoji, context, toggled=True):
        return removal
    reaction = new_message(context, _REACTION, target.group_id, "")
    reaction.emoji, reaction.target_message_id = emoji, target.id
    return Decision(None, target.stream, (reaction,))


def remove_reaction(command: RemoveReaction, context: Context) -> Decision[None]:
    target, owner = context.message(command.target_message_id), command.user_id or context.sender.sub
    if owner != context.sender.sub:
        context.require("moderate", "Removing someone else's reaction")
    return _take_back(target, owner, qualified(command.emoji), context, toggled=False) or Decision(None, target.stream)


def _take_back(target: Found, owner: str, emoji: str, context: Context, *, toggled: bool) -> Decision[None] | None:
    """None if no such reaction stands."""
    if not (standing := context.history.standing_reaction(target, owner, emoji)):
        return None
    record = ReactionRemoved(
        timestamp=context.clock.now(),
        reaction_id=standing,
        target_message_id=target.id,
        emoji=emoji,
        user_id=owner,
        toggled=toggled,
        removed_by=None if owner == context.sender.sub else context.sender.sub,
    )
    return Decision(None, target.stream, (record,), {"removed": True})


def click_link(command: ClickLink, context: Context) -> Decision[None]:
    target = context.message(command.message_id)
    record = LinkClicked(
        timestamp=context.clock.now(),
        message_id=command.message_id,
        user_id=context.sender.sub,
        url=command.url,
    )
    return Decision(None, target.stream, (record,))
