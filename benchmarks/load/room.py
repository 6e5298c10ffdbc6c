"""A group whose members must all hear the same messages, and each speaker's in the order sent.

Decoding millions of deliveries a second would cost more than making them. So the first member to
hear a message decodes and checks it, its frame joins a transcript, and what the others read is
compared with that transcript byte for byte.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable

from benchmarks.load.checks import Due, Fault, RawEnvelope, decoder_of, packets_of, require
from benchmarks.load.flow import Flow
from interop.rig.link import Link, event_prefix
from interop.rig.websocket import WebSocketLink, server_frame

_MESSAGE = (event_prefix("message"),)
_TRIM_BYTES = 4_000_000
_decode = decoder_of(RawEnvelope)


class Room:
    def __init__(self, group_id: str) -> None:
        self.group_id = group_id
        self.members: list[Member] = []
        self.ends = [0]
        """Where each frame ends, counted from the first."""
        self._transcript = bytearray()
        self._trimmed = 0
        self._speakers: dict[str, tuple[Due, Callable[[int], None]]] = {}

    def seat(self, link: Link) -> "Member":
        self.members.append(Member(self, link))
        return self.members[-1]

    def expect(self, identity: str, flow: Flow, member: "Member | None" = None) -> None:
        """The flow's messages come from `identity`, and what it has due is their content as JSON.

        With `member`, each is finished when that member hears it.
        """
        if member:
            member.flow = flow
        self._speakers[identity] = (flow.due, member.own.append if member else lambda _: None)

    def is_settled(self) -> bool:
        everyone_heard = all(member.heard == len(self.ends) - 1 for member in self.members)
        return everyone_heard and not any(due for due, _ in self._speakers.values())

    def has(self, frames: bytes | memoryview, position: int) -> bool:
        return self._transcript.startswith(frames, self.ends[position] - self._trimmed)

    def record(self, packets: list[bytes]) -> None:
        ends = self.ends
        for packet, message in zip(packets, _decode(packets), strict=True):
            if message.group_id != self.group_id or message.user_id not in self._speakers:
                raise Fault(f"{self.group_id} heard a message of {message.user_id} to {message.group_id}.")
            due, note_position = self._speakers[message.user_id]
            due.check_json(message.content)
            note_position(len(ends))
            frame = server_frame(packet)
            self._transcript += frame
            ends.append(ends[-1] + len(frame))
        if len(self._transcript) > _TRIM_BYTES:
            heard_by_all = ends[min(member.heard for member in self.members)]
            del self._transcript[: heard_by_all - self._trimmed]
            self._trimmed = heard_by_all


class Member:
    def __init__(self, room: Room, link: Link) -> None:
        self.heard = 0
        self.flow: Flow | None = None
        self.own: deque[int] = deque()
        """Positions of this member's messages that it has yet to hear."""
        self._room = room
        link.on_packets = self._read
        if isinstance(link, WebSocketLink):
            link.shortcut = self._compare

    def _compare(self, data: bytes) -> int:
        ends = self._room.ends
        start = ends[self.heard]
        reached = bisect_right(ends, start + len(data), self.heard) - 1
        size = ends[reached] - start
        if not size or not self._room.has(data if size == len(data) else memoryview(data)[:size], self.heard):
            return 0
        self._advance(reached)
        return size

    def _read(self, packets: list[bytes]) -> None:
        room, messages = self._room, packets_of(_MESSAGE, packets)
        known = messages[: len(room.ends) - 1 - self.heard]
        if known and not room.has(b"".join(map(server_frame, known)), self.heard):
            require(known, "what another member heard")
        if len(messages) > len(known):
            room.record(messages[len(known) :])
        self._advance(self.heard + len(messages))

    def _advance(self, heard: int) -> None:
        self.heard, own, echoed = heard, self.own, 0
        while own and own[0] <= heard:
            own.popleft()
            echoed += 1
        if echoed and self.flow:
            self.flow.finish(echoed)
