"""The reader's side that has no viewer: it makes each viewer's reader, and serves records as they are committed."""

from collections.abc import Iterator, Mapping, Sequence

from meadows.events.clock import Clock
from meadows.events.records import (
    FormClosed,
    GroupDeleted,
    MemberJoined,
    MemberLeft,
    MessageEdited,
    MessageRemoved,
    NtfyPrefsSaved,
    Record,
)
from meadows.projections.group import Group
from meadows.projections.state import State
from meadows.projections.timeline import LABELS, MESSAGE, REMOVAL, kinds
from meadows.reader.audience import EVERYONE, audience_of
from meadows.reader.people import People
from meadows.reader.presenting import REWRITTEN, Presenter
from meadows.reader.reader import Reader
from meadows.reader.searching import Searches
from meadows.reader.served import GroupFacts, Served
from meadows.reader.threads import Threads

_CHANGE_OLDER_RECORDS = (MessageRemoved, MessageEdited, FormClosed, GroupDeleted)
_CHANGE_AUDIENCES = (MemberJoined, MemberLeft)


class Readers:
    def __init__(self, state: State, clock: Clock) -> None:
        self.people = People(state)
        self.searches = Searches(state)
        self._state = state
        self._clock = clock
        self._presenter = Presenter(state)
        self._threads = Threads(self._presenter)

    def of(self, user_id: str) -> Reader:
        return Reader(user_id, self._state, self._presenter, self._threads, self._clock)

    def groups(self) -> Iterator[GroupFacts]:
        return (group for group in self._state.groups.values() if not group.deleted)

    def providers_of(self, service: str) -> Sequence[str]:
        """The bots that have served it, the earliest first."""
        return self._state.services.values.get(service, ())

    def ntfy_prefs(self) -> Mapping[str, NtfyPrefsSaved]:
        return self._state.notifications.values

    def revoked_at(self, user_id: str) -> float | None:
        return revocation.issued_until if (revocation := self._state.revocations.values.get(user_id)) else None

    def serve(self, group: Group, record: Record, line: bytes, marks: int) -> Served:
        """For the record that has just been folded. Its audience is found once, for all who might receive it."""
        audience = audience_of(group, record.seq, marks, record) if marks or group.is_private else EVERYONE
        if marks & REWRITTEN:
            record, line = self._presenter.rewrite(group, record, marks)
        elif type(record) in _CHANGE_OLDER_RECORDS or (group.is_private and type(record) in _CHANGE_AUDIENCES):
            self._presenter.revise()
        return Served(group.id, record, line, audience, marks, group, self._presenter)

    def served(self, message_id: str) -> Served | None:
        return Served.read(*found, self._presenter) if (found := self._state.find(message_id)) else None

    def unfinished_commands(self) -> Iterator[Served]:
        for group in [each for each in self._state.groups.values() if not each.deleted]:
            for seq in list(group.commands.seqs()):
                yield Served.read(group, group.timeline.place(seq), self._presenter)

    def removals_after(self, group_id: str, seq: int) -> Iterator[Served]:
        """Those that an erasure has added to a file, and that were therefore never routed."""
        group = self._state.group(group_id)
        places = group.timeline.after(seq, kinds(REMOVAL, unlisted_too=True))
        return (Served.read(group, place, self._presenter) for place in places)

    def has_routable_after(self, group_id: str, seq: int) -> bool:
        return any(self._state.group(group_id).timeline.after(seq, kinds(MESSAGE, LABELS, unlisted_too=True)))

    def forget(self) -> None:
        """After a log has been read again."""
        self._presenter.revise()
