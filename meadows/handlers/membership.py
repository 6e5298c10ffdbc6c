"""Coming into a group and going out of it."""

from meadows.events.records import GroupCreated, MemberJoined, MemberLeft
from meadows.handlers.context import NOTHING, Context, Decision
from meadows.protocol import Refusal
from meadows.protocol.commands import Authenticate, Membership, NamedGroup
from meadows.protocol.names import GENERAL


def join_group(command: NamedGroup, context: Context) -> Decision[None]:
    stream, _ = context.listed_group(command.group_id)
    sender = context.sender
    if context.history.is_member(command.group_id, sender.sub):
        stream.check()
        return NOTHING  # It is then only a read, which must work on a full disk too.
    return Decision(
        None, stream, [MemberJoined(timestamp=context.clock.now(), user_id=sender.sub, username=sender.name)]
    )


def enter_general(command: Authenticate, context: Context) -> Decision[None]:
    return NOTHING if context.history.state.outage_of(GENERAL) else join_group(NamedGroup(group_id=GENERAL), context)


def leave_group(command: NamedGroup, context: Context) -> Decision[bool]:
    """The value says whether the sender was a member."""
    stream, opening = context.listed_group(command.group_id)
    _check_not_direct(opening)
    if not context.history.is_member(command.group_id, context.sender.sub):
        return Decision(False, stream)
    return Decision(True, stream, [MemberLeft(timestamp=context.clock.now(), user_id=context.sender.sub)])


def add_member(command: Membership, context: Context) -> Decision[None]:
    history, sender, newcomer = context.history, context.sender.sub, command.user_id
    stream, opening = context.listed_group(command.group_id)
    _check_not_direct(opening)
    if not history.is_member(command.group_id, sender):
        raise Refusal("forbidden", "Only a member can add someone. Join the group first.")
    context.check_known(newcomer)
    if history.is_member(command.group_id, newcomer):
        return Decision(None, stream)
    name = history.state.name_of(newcomer)
    return Decision(
        None, stream, [MemberJoined(timestamp=context.clock.now(), user_id=newcomer, username=name, added_by=sender)]
    )


def remove_member(command: Membership, context: Context) -> Decision[None]:
    stream, opening = context.listed_group(command.group_id)
    _check_not_direct(opening)
    if (sender := context.sender.sub) != opening.created_by:
        context.require("moderate", "Removing someone from a group that is not your own")
    if not context.history.is_member(command.group_id, command.user_id):
        return Decision(None, stream)
    return Decision(
        None, stream, [MemberLeft(timestamp=context.clock.now(), user_id=command.user_id, removed_by=sender)]
    )


def _check_not_direct(opening: GroupCreated) -> None:
    if opening.direct:
        raise Refusal("forbidden", "A direct conversation keeps its two members. For more, make a private group.")
