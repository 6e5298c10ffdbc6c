"""A room for servers that keep no order between their processes: deliveries are only counted."""

from benchmarks.load.checks import packets_of
from benchmarks.load.flow import Flow
from benchmarks.load.room import Member, Room
from interop.rig.link import Link, event_prefix
from interop.rig.websocket import WebSocketLink

_MESSAGE = (event_prefix("message"),)


class Tally(Room):
    def __init__(self, group_id: str) -> None:
        super().__init__(group_id)
        self._flows: set[Flow] = set()
        self._signatures: dict[Member, bytes] = {}

    def seat(self, link: Link) -> Member:
        member = super().seat(link)

        def count(packets: list[bytes]) -> None:
            messages = packets_of(_MESSAGE, packets)
            member.heard += len(messages)
            if member.flow and (own := sum(self._signatures[member] in each for each in messages)):
                member.flow.due.clear()
                member.flow.finish(own)

        link.on_packets = count
        if isinstance(link, WebSocketLink):
            link.shortcut = lambda data: 0
        return member

    def expect(self, identity: str, flow: Flow, member: Member | None = None) -> None:
        self._flows.add(flow)
        if member:
            member.flow, self._signatures[member] = flow, b'"user_id":"%b"' % identity.encode()

    def is_settled(self) -> bool:
        sent = sum(flow.sent for flow in self._flows)
        return all(member.heard == sent for member in self.members)
