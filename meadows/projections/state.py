"""Everything that the logs say, up to the last record appended."""

from collections import Counter

from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.records import NtfyPrefsSaved
from meadows.events.stream import Stream
from meadows.projections.group import GROUP_BITS, GROUP_MASK, Group
from meadows.projections.registers import Register
from meadows.protocol.refusal import Refusal, shown


class State:
    def __init__(self, layout: Layout, disk: Disk) -> None:
        self.layout = layout
        self.disk = disk
        self.groups: dict[str, Group] = {}
        """A deleted group stays here until its log is archived."""
        self.locations: dict[str, int] = {}
        self.seen: Counter[str] = Counter()
        """In how many groups each identity has joined or written."""
        self.archived_seqs: dict[str, int] = {}
        self.damaged: dict[str, str] = {}
        """Why each group is out of service."""
        self._numbered: list[Group | None] = [None]

        self.first_inviters: Register[str] = Register(self._private("invites"))
        self.revoked_until: Register[float] = Register(self._private("revocations"))
        self.ntfy_prefs: Register[NtfyPrefsSaved] = Register(self._private("notifications"))
        self.positions: Register[dict[str, int]] = Register(self._private("positions"))
        self.registers = (self.first_inviters, self.revoked_until, self.ntfy_prefs, self.positions)

    def group(self, group_id: str) -> Group:
        group = self.groups.get(group_id)
        if group is None or group.deleted:
            raise self.missing_group(group_id)
        return group

    def missing_group(self, group_id: str) -> Refusal:
        if group_id in self.damaged:
            return Refusal("group_damaged", self.damaged[group_id])
        return Refusal(
            "unknown_group", f"There is no group {shown(group_id)}. Create it, or pick one from list_groups."
        )

    def locate(self, message_id: str) -> tuple[Group, int] | None:
        """The group and seq of a message or reaction."""
        location = self.locations.get(message_id, 0)
        group = self._numbered[location & GROUP_MASK]
        return None if group is None or group.deleted else (group, location >> GROUP_BITS)

    def target(self, message_id: str) -> tuple[Group, int]:
        """The group and seq of a message that can be labelled, quoted, reacted to or removed."""
        found = self.locate(message_id)
        if found is None or not found[0].timeline.is_message(found[1]):
            raise unknown_message(message_id)
        return found

    def has_seen(self, user_id: str) -> bool:
        return self.seen[user_id] > 0

    def unborn_group(self, group_id: str) -> Group:
        """A group that is no part of the state until its first record is folded."""
        first_seq = self.archived_seqs.get(group_id, 0) + 1
        return Group(self, group_id, Stream(self.disk, self.layout.group_log(group_id), first_seq))

    def admit(self, group: Group) -> int:
        self.groups[group.id] = group
        self._numbered.append(group)
        return len(self._numbered) - 1

    def withdraw(self, group: Group) -> None:
        """Its ids stay in `locations`, where they now lead nowhere."""
        if self.groups.pop(group.id, None):
            self._numbered[self._numbered.index(group)] = None
            self.seen.subtract(group.first_seen.keys())

    def _private(self, name: str) -> Stream:
        return Stream(self.disk, self.layout.private_log(name), mode=0o600)


def unknown_message(message_id: str) -> Refusal:
    return Refusal("unknown_message", f"There is no message {shown(message_id)}. Use the `id` of an envelope.")
