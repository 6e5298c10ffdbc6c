"""Groups and membership."""

from meadows.events.layout import GROUP_ID
from meadows.events.records import FORMAT, GroupCreated, GroupDeleted, MemberJoined, MemberLeft
from meadows.handlers.context import Context, Decision
from meadows.protocol import JWTClaims, Refusal, limits
from meadows.protocol.commands import Authenticate, CreateGroup, NamedGroup
from meadows.protocol.names import GENERAL
from meadows.protocol.refusal import shown


def create_group(command: CreateGroup, context: Context) -> Decision:
    state, sender = context.state, context.sender
    group_id = command.group_id.strip().lower().replace(" ", "-")
    if not GROUP_ID.fullmatch(group_id):
        raise Refusal(
            "invalid_group_id",
            f"{shown(command.group_id)} cannot be a group id. Use 1 to 32 of a-z, 0-9, _ and -.",
        )
    if group_id in state.damaged:
        raise state.missing_group(group_id)
    if group_id in state.groups:
        raise Refusal("group_exists", f"The group {group_id} exists. Join it, or choose another id.")
    _check_room_for_a_group(context)
    created = GroupCreated(
        timestamp=context.clock.now(),
        format=FORMAT,
        group_id=group_id,
        name=(command.name or "").strip() or group_id,
        description=command.description or "",
        created_by=sender.sub,
    )
    founders = {each.sub: each for each in (sender, *context.surroundings.connected_bots())}
    joins = [_joined(founder, context) for founder in founders.values()]
    return Decision(state.unborn_group(group_id), [created, *joins], {"group_id": group_id})


def join_group(command: NamedGroup, context: Context) -> Decision:
    group = context.state.group(command.group_id)
    if context.sender.sub in group.members:
        return Decision()  # only a read, which must work on a full disk too
    return Decision(group, (_joined(context.sender, context),))


def enter_general(command: Authenticate, context: Context) -> Decision:
    return Decision() if GENERAL in context.state.damaged else join_group(NamedGroup(group_id=GENERAL), context)


def leave_group(command: NamedGroup, context: Context) -> Decision:
    group = context.state.group(command.group_id)
    if context.sender.sub not in group.members:
        return Decision(group)
    return Decision(group, (MemberLeft(timestamp=context.clock.now(), user_id=context.sender.sub),))


def delete_group(command: NamedGroup, context: Context) -> Decision:
    group = context.state.group(command.group_id)
    if group.id == GENERAL:
        raise Refusal("forbidden", "The group general cannot be deleted. Remove single messages instead.")
    if group.created.created_by != context.sender.sub:
        context.require("moderate", "Deleting someone else's group")
    return Decision(group, (GroupDeleted(timestamp=context.clock.now(), deleted_by=context.sender.sub),))


def _check_room_for_a_group(context: Context) -> None:
    """Every client is sent the list of groups, so its length must be bounded."""
    groups = context.state.groups.values()
    if len(groups) >= limits.GROUPS or (
        len(groups) >= limits.GROUPS_PER_CREATOR
        and sum(group.created.created_by == context.sender.sub for group in groups) >= limits.GROUPS_PER_CREATOR
    ):
        raise Refusal(
            "too_many_groups",
            f"A hub holds {limits.GROUPS:,} groups, and {limits.GROUPS_PER_CREATOR:,} of one creator. Delete some.",
        )


def _joined(member: JWTClaims, context: Context) -> MemberJoined:
    return MemberJoined(timestamp=context.clock.now(), user_id=member.sub, username=member.name)
