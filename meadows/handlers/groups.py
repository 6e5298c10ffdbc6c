"""Groups and membership."""

from meadows.events.layout import GROUP_ID
from meadows.events.records import FORMAT, GroupCreated, GroupDeleted, MemberJoined, MemberLeft
from meadows.handlers.context import NOTHING, Context, Decision
from meadows.protocol import JWTClaims, Refusal, limits
from meadows.protocol.commands import Authenticate, CreateGroup, NamedGroup
from meadows.protocol.names import GENERAL
from meadows.protocol.refusal import shown


def create_group(command: CreateGroup, context: Context) -> Decision[str]:
    """The value is the new group's id."""
    history, sender = context.history, context.sender
    group_id = command.group_id.strip().lower().replace(" ", "-")
    if not GROUP_ID.fullmatch(group_id):
        raise Refusal(
            "invalid_group_id",
            f"{shown(command.group_id)} cannot be a group id. Use 1 to 32 of a-z, 0-9, _ and -.",
        )
    if history.state.outage_of(group_id):
        raise history.state.missing_group(group_id)
    if history.opening_of(group_id):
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
    founders = {each.sub: each for each in (sender, *context.live.connected_bots())}
    joins = [_joined(founder, context) for founder in founders.values()]
    return Decision(group_id, history.new_stream(group_id), [created, *joins], {"group_id": group_id})


def join_group(command: NamedGroup, context: Context) -> Decision[None]:
    stream = context.history.stream_of(command.group_id)
    if context.history.is_member(command.group_id, context.sender.sub):
        stream.check()
        return NOTHING  # It is then only a read, which must work on a full disk too.
    return Decision(None, stream, (_joined(context.sender, context),))


def enter_general(command: Authenticate, context: Context) -> Decision[None]:
    return NOTHING if context.history.state.outage_of(GENERAL) else join_group(NamedGroup(group_id=GENERAL), context)


def leave_group(command: NamedGroup, context: Context) -> Decision[bool]:
    """The value says whether the sender was a member."""
    stream = context.history.stream_of(command.group_id)
    if not context.history.is_member(command.group_id, context.sender.sub):
        return Decision(False, stream)
    return Decision(True, stream, (MemberLeft(timestamp=context.clock.now(), user_id=context.sender.sub),))


def delete_group(command: NamedGroup, context: Context) -> Decision[None]:
    stream = context.history.stream_of(command.group_id)
    if command.group_id == GENERAL:
        raise Refusal("forbidden", "The group general cannot be deleted. Remove single messages instead.")
    if _creator_of(command.group_id, context) != context.sender.sub:
        context.require("moderate", "Deleting someone else's group")
    return Decision(None, stream, (GroupDeleted(timestamp=context.clock.now(), deleted_by=context.sender.sub),))


def _creator_of(group_id: str, context: Context) -> str | None:
    return opening.created_by if (opening := context.history.opening_of(group_id)) else None


def _check_room_for_a_group(context: Context) -> None:
    """Every client is sent the list of groups, so its length must be bounded."""
    groups = context.history.group_ids()
    if len(groups) >= limits.GROUPS or (
        len(groups) >= limits.GROUPS_PER_CREATOR
        and sum(_creator_of(each, context) == context.sender.sub for each in groups) >= limits.GROUPS_PER_CREATOR
    ):
        raise Refusal(
            "too_many_groups",
            f"A hub holds {limits.GROUPS:,} groups, and {limits.GROUPS_PER_CREATOR:,} of one creator. Delete some.",
        )


def _joined(member: JWTClaims, context: Context) -> MemberJoined:
    return MemberJoined(timestamp=context.clock.now(), user_id=member.sub, username=member.name)
