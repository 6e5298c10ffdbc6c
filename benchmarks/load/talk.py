"""People in groups, sending numbered messages."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks.inputs.texts import TEXTS, numbered_json
from benchmarks.load.checks import heed_only_refusals
from benchmarks.load.flow import Flow, Maker
from benchmarks.load.room import Room
from interop.rig.link import Link, event_packet
from interop.rig.servers import Server, chat_message
from interop.rig.websocket import WebSocketLink

Labeller = Callable[[int], bytes]
"""From a message's number to its labels, as JSON."""


def first_number(speaker: int) -> int:
    """So that speakers do not all say the same thing at the same time."""
    return speaker * 31


def _messages(identity: str, group_id: str, first: int, text: Callable[[int], bytes], labels: Labeller | None) -> Maker:
    head = event_packet("message", chat_message(identity, group_id, "")).removesuffix(b'""}]')

    def make(number: int) -> tuple[bytes, object]:
        content = text(first + number)
        if labels:
            return b'%b%b,"labels":%b}]' % (head, content, labels(first + number)), content
        return b"%b%b}]" % (head, content), content

    return make


async def create_groups(server: Server, *group_ids: str, private: bool = False) -> None:
    """Their founder leaves for good, so that nobody gets deliveries that are not counted."""
    founder = await server.connect("user-founder")
    for group_id in group_ids:
        await founder.ask("create_group", {"group_id": group_id, "private": private}, "group_created")
        founder.inbox.clear()
    hang_up(server, founder)


def hang_up(server: Server, link: Link) -> None:
    server.links.remove(link)
    link.close()


@dataclass
class Talk:
    """Speakers and listeners are each dealt out over the groups."""

    groups: int = 8
    speakers: int = 32
    listeners: int = 0
    in_flight: int = 8
    name: str = "team"
    texts: list[str] = field(default_factory=lambda: TEXTS)
    labels: Labeller | None = None
    transport: type[Link] = WebSocketLink
    timed: bool = False
    private: bool = False
    room: type[Room] = Room
    flows: list[Flow] = field(default_factory=list, init=False)
    rooms: list[Room] = field(default_factory=list, init=False)

    async def gather(self, server: Server) -> "Talk":
        self.rooms = [self.room(f"{self.name}-{number}") for number in range(self.groups)]
        await create_groups(server, *(room.group_id for room in self.rooms), private=self.private)
        founder = await server.connect("user-founder") if self.private else None
        text = numbered_json(self.texts)
        for number in range(self.speakers + self.listeners):
            room, identity = self.rooms[number % self.groups], f"user-{self.name}{number}"
            link = await server.open(self.transport)
            await link.sign_in(server.token(identity))
            if founder:
                await founder.call("add_member", {"group_id": room.group_id, "user_id": identity})
                founder.inbox.clear()
            await link.join(room.group_id)
            member = room.seat(link)
            if number < self.speakers:
                make = _messages(identity, room.group_id, first_number(number), text, self.labels)
                self.flows.append(Flow(link.send, make, self.in_flight, self.timed))
                room.expect(identity, self.flows[-1], member)
        if founder:
            hang_up(server, founder)
        return self

    def is_settled(self) -> bool:
        return all(room.is_settled() for room in self.rooms) and all(flow.done == flow.sent for flow in self.flows)


async def poster(server: Server, make: Maker, in_flight: int) -> Flow:
    """`user-poster` is in no group but `general`, and its messages finish somewhere else."""
    link = await server.connect("user-poster")
    heed_only_refusals(link)
    return Flow(link.send, make, in_flight)


class OrdinaryUser:
    """While its `with` block lasts, sends a message every 5 ms, answered or not, and times the echo."""

    def __init__(self, talk: Talk) -> None:
        self.talk, self.flow = talk, talk.flows[0]

    @classmethod
    async def arrive(cls, server: Server) -> "OrdinaryUser":
        return cls(await Talk(groups=1, speakers=1, in_flight=0, name="ordinary", timed=True).gather(server))

    def __enter__(self) -> None:
        self._speak()

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()

    def _speak(self) -> None:
        self.flow.send(1)
        self._timer = asyncio.get_running_loop().call_later(0.005, self._speak)
