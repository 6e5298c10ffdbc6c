"""Everything that the logs say, up to the last committed record."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.records import GroupCreated, Record
from meadows.events.stream import Stream
from meadows.index import Index
from meadows.index.ids import SEQ_BITS, SEQ_MASK
from meadows.projections.erasures import Erasures
from meadows.projections.group import Group, Head
from meadows.projections.hooks import Hooks
from meadows.projections.invites import Invites
from meadows.projections.notifications import Notifications
from meadows.projections.positions import Positions
from meadows.projections.read_positions import ReadPositions
from meadows.projections.registers import Register
from meadows.projections.revocations import Revocations
from meadows.projections.services import Services
from meadows.projections.timeline import Place
from meadows.protocol.claims import name_in
from meadows.protocol.names import GENERAL
from meadows.protocol.refusal import Refusal, shown


@dataclass
class Outage:
    """Why a log is out of service. It is looked at again when its file changes."""

    reason: str
    acknowledged_seq: int
    """The file must reach this far to be taken up again. 0 if this run of the hub has never served it."""
    file_version: tuple[int, int, int] | None


class State:
    def __init__(self, layout: Layout, disk: Disk, index: Index) -> None:
        self.layout = layout
        self.disk = disk
        self.index = index
        self.groups: dict[str, Group] = {}
        """A deleted group stays here until its log is archived."""
        self.by_stream: dict[Stream, Group] = {}
        self.by_number: dict[int, Group] = {}
        self.directs: dict[tuple[str, str], Group] = {}
        self.seen: Counter[str] = Counter()
        """In how many groups each identity has joined or written."""
        self.archived_seqs = layout.archived_seqs()
        self.outages: dict[Path, Outage] = {}

        self.invites = Invites(self.private_stream(Invites.name))
        self.hooks = Hooks(self.private_stream(Hooks.name))
        self.revocations = Revocations(self.private_stream(Revocations.name))
        self.notifications = Notifications(self.private_stream(Notifications.name))
        self.positions = Positions(self.private_stream(Positions.name))
        self.read_positions = ReadPositions(self.private_stream(ReadPositions.name))
        self.services = Services(self.private_stream(Services.name))
        self.erasures = Erasures(self.private_stream(Erasures.name))
        self.registers: list[Register[Any, Any]] = [
            self.invites,
            self.hooks,
            self.revocations,
            self.notifications,
            self.positions,
            self.read_positions,
            self.services,
            self.erasures,
        ]

    def group(self, group_id: str) -> Group:
        group = self.groups.get(group_id)
        if group is None or group.deleted:
            raise self.missing_group(group_id)
        return group

    def missing_group(self, group_id: str) -> Refusal:
        if outage := self.outage_of(group_id):
            return Refusal("group_damaged", outage.reason)
        return unknown_group(group_id)

    def outage_of(self, group_id: str) -> Outage | None:
        return self.outages.get(self.layout.group_log(group_id)) if self.outages and "/" not in group_id else None

    def find(self, message_id: str) -> tuple[Group, Place] | None:
        """Where a message or reaction is."""
        location = self.index.ids.find(message_id, self.by_number)
        group = self.by_number.get(location >> SEQ_BITS)
        return None if group is None or group.deleted else (group, group.timeline.place(location & SEQ_MASK))

    def has_seen(self, user_id: str) -> bool:
        return self.seen.get(user_id, 0) > 0

    def knows(self, user_id: str) -> bool:
        return self.has_seen(user_id) or user_id in self.invites.values

    def name_of(self, user_id: str) -> str:
        """As it is shown."""
        general, invite = self.groups.get(GENERAL), self.invites.values.get(user_id)
        return (general and general.members.get(user_id)) or (invite and invite.name) or name_in(user_id)

    def register_of(self, stream: Stream) -> Register[Any, Any] | None:
        return next((each for each in self.registers if each.stream is stream), None)

    def fold_outside_groups(self, stream: Stream, record: Record) -> Group | None:
        """For a record whose stream is no group's yet. Returns the group if the record opens one."""
        if isinstance(record, GroupCreated):
            return self.admit(self.new_group(stream, record))
        if register := self.register_of(stream):
            register.fold(record)
        return None

    def replace_index(self, index: Index) -> None:
        """The groups stay known by name until each has been folded again, but none of their ids is."""
        self.index, self.seen = index, Counter()
        self.by_number.clear()

    def new_group(self, stream: Stream, created: GroupCreated, saved: tuple[int, Head] | None = None) -> Group:
        return Group(stream, created, self.index, self.seen, saved)

    def admit(self, group: Group) -> Group:
        self.groups[group.id] = self.by_stream[group.stream] = self.by_number[group.number] = group
        if group.created.direct:
            self.directs[group.created.direct] = group
        return group

    def withdraw(self, group: Group) -> None:
        del self.groups[group.id], self.by_stream[group.stream]
        if self.by_number.get(group.number) is group:
            del self.by_number[group.number]
        if group.created.direct:
            self.directs.pop(group.created.direct, None)
        group.forget()

    def group_stream(self, group_id: str, first_seq: int = 1) -> Stream:
        return Stream(self.disk, self.layout.group_log(group_id), first_seq)

    def private_stream(self, name: str) -> Stream:
        return Stream(self.disk, self.layout.private_log(name))


def file_version(path: Path) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def unknown_group(group_id: str) -> Refusal:
    return Refusal("unknown_group", f"There is no group {shown(group_id)}. Check its name, or create it.")


def unknown_message(message_id: str) -> Refusal:
    return Refusal("unknown_message", f"There is no message {shown(message_id)}. Check the link or the id.")
