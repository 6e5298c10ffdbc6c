"""Making and deleting groups and direct conversations."""

import secrets

from meadows.events.layout import is_device_name
from meadows.events.records import FORMAT, GroupCreated, GroupDeleted, MemberJoined
from meadows.handlers.context import Context, Decision
from meadows.protocol import Refusal, limits
from meadows.protocol.commands import CreateGroup, NamedGroup, OpenDirect
from meadows.protocol.group_ids import GROUP_ID, group_id_for
from meadows.protocol.names import GENERAL
from meadows.protocol.refusal import shown


def create_group(command: CreateGroup, context: Context) -> Decision[None]:
    history, sender = context.history, context.sender
    group_id, name = _id_and_name(command)
    if is_device_name(group_id):
        raise Refusal("invalid_group_id", f"Windows keeps the name {group_id} for a device. Choose another.")
    if history.state.outage_of(group_id):
        raise history.state.missing_group(group_id)
    if history.opening_of(group_id):
        raise Refusal(
            "group_exists", f"{shown(group_id)} is taken. Choose another name, or join that group if it is open."
        )
    _check_room_for_one_more(context, private=command.private)
    created = GroupCreated(
        timestamp=context.clock.now(),
        format=FORMAT,
        group_id=group_id,
        name=name,
        description=command.description or "",
        created_by=sender.sub,
        private=command.private,
    )
    founders = (sender,) if command.private else (sender, *context.live.connected_bots())
    return _opening(created, {each.sub: each.name for each in founders}, context)


def open_direct(command: OpenDirect, context: Context) -> Decision[None]:
    history, sender, other = context.history, context.sender, command.user_id
    if other == sender.sub:
        raise Refusal("invalid_payload", "A direct conversation is with someone else. For notes, make a private group.")
    context.check_known(other)
    pair = (min(sender.sub, other), max(sender.sub, other))
    if group_id := history.direct_between(pair):
        return Decision(None, context.group(group_id), ack={"group_id": group_id})
    if _has_made(context, limits.DIRECTS_PER_OPENER, private=True, direct=True):
        raise Refusal("too_many_groups", f"One identity may open {limits.DIRECTS_PER_OPENER:,} direct conversations.")
    members = {sender.sub: sender.name, other: history.state.name_of(other)}
    created = GroupCreated(
        timestamp=context.clock.now(),
        format=FORMAT,
        # An id that followed from the two names would let anyone find out who talks with whom.
        group_id=f"dm-{secrets.token_hex(12)}",
        name=", ".join(members.values()),
        created_by=sender.sub,
        private=True,
        direct=pair,
    )
    return _opening(created, members, context)


def delete_group(command: NamedGroup, context: Context) -> Decision[None]:
    stream, opening = context.listed_group(command.group_id)
    if command.group_id == GENERAL or opening.direct:
        what = "A direct conversation" if opening.direct else "The group general"
        raise Refusal("forbidden", f"{what} cannot be deleted. Remove single messages instead.")
    if opening.created_by != context.sender.sub:
        context.require("moderate", "Deleting someone else's group")
    return Decision(None, stream, (GroupDeleted(timestamp=context.clock.now(), deleted_by=context.sender.sub),))


def _id_and_name(command: CreateGroup) -> tuple[str, str]:
    """A `group_id` with letters that no id has is taken for a name."""
    asked, name = command.group_id.strip(), (command.name or "").strip()
    if not asked.isascii() or (name and not asked):
        return group_id_for(asked or name), name or asked
    if not GROUP_ID.fullmatch(group_id := asked.lower().replace(" ", "-")):
        raise Refusal(
            "invalid_group_id",
            f"{shown(asked)} cannot be a group id. Use 1 to 32 of a-z, 0-9, _ and -, or give a name.",
        )
    return group_id, name or group_id


def _opening(created: GroupCreated, members: dict[str, str], context: Context) -> Decision[None]:
    joins = [MemberJoined(timestamp=context.clock.now(), user_id=each, username=name) for each, name in members.items()]
    group_id = created.group_id
    return Decision(None, context.history.new_stream(group_id), [created, *joins], {"group_id": group_id})


def _check_room_for_one_more(context: Context, *, private: bool) -> None:
    """Clients are sent lists of groups, and an open group is in everyone's."""
    if len(context.history.group_ids()) - len(context.history.state.directs) >= limits.GROUPS:
        raise Refusal("too_many_groups", f"A hub holds {limits.GROUPS:,} groups. Delete some.")
    if context.may("moderate") or context.sender.unlimited:
        return
    most = limits.GROUPS_PER_CREATOR if private else limits.OPEN_GROUPS_PER_CREATOR
    if _has_made(context, most, private=private, direct=False):
        raise Refusal(
            "too_many_groups",
            f"One identity may have made {most:,} {'private' if private else 'open'} groups. Delete some, or ask a "
            "moderator to make this one.",
        )


def _has_made(context: Context, count: int, *, private: bool, direct: bool) -> bool:
    group_ids, wanted = context.history.group_ids(), (context.sender.sub, private, direct)
    openings = filter(None, map(context.history.opening_of, group_ids)) if len(group_ids) >= count else ()
    return sum((each.created_by, each.private, bool(each.direct)) == wanted for each in openings) >= count
