"""Run as `abusers.py SCALE NAME...` against the hub that a workload has started. It goes on until it is killed.

Each abuser is one identity, ignores refusals, and comes back when it is cut off. They have a process of their own, so
that their work is not counted in a bystander's times.
"""

import asyncio
import itertools
import os
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from interop.rig.link import EVENT
from interop.rig.servers import token_of
from interop.rig.websocket import WebSocketLink
from meadows.eventloop import new_loop
from meadows.server.process import raise_open_file_limit

Event = tuple[str, object]

ARENA = "arena"
"""The group that is flooded. The workload makes it."""
RETURNING_BOTS = 30

_SUBSCRIBE = "register_label_subscription"
_RUNAWAY = r"^(a|aa)+\1$"
_BAIT = "a" * 60 + "!"
_PASTE = "All work and no play. " * 4_500


class Abuser:
    def __init__(self, identity: str, scale: float) -> None:
        self.identity = identity
        self._scale = scale
        self._token = token_of(identity, Path(os.environ["MEADOWS_JWT_SECRET"]).read_bytes())

    def times(self, count: int) -> range:
        return range(max(1, round(count * self._scale)))

    async def connect(self) -> WebSocketLink:
        while True:
            link = await WebSocketLink.open(int(os.environ["MEADOWS_PORT"]))
            try:
                await link.sign_in(self._token)
            except ConnectionError:
                link.close()
                await asyncio.sleep(0.1)
            else:
                link.on_packets = lambda _: None
                return link

    async def send(self, events: Iterable[Event], in_flight: int) -> None:
        """As fast as the hub answers, whatever it answers. Returns once all are answered."""
        packets = (EVENT + b"0" + msgspec.json.encode(event) for event in events)
        while not await _send_all(await self.connect(), packets, in_flight):
            pass


async def _send_all(link: WebSocketLink, packets: Iterator[bytes], in_flight: int) -> bool:
    """False if the link ended first."""
    unanswered = 0

    def refill(answered: int) -> None:
        nonlocal unanswered
        more = list(itertools.islice(packets, answered + in_flight - unanswered))
        unanswered += len(more) - answered
        link.send(more)

    link.on_packets = lambda arrived: refill(sum(packet.startswith(b"43") for packet in arrived))
    refill(0)
    while unanswered and not link.failure:
        await asyncio.sleep(0.01)
    link.close()
    return not unanswered


def _post(content: str, *labels: object, group_id: str = ARENA) -> Event:
    return "message", {"group_id": group_id, "content": content, "labels": labels}


async def _hoard(me: Abuser) -> None:
    def subscription(number: int) -> Event:
        literal = f"{number}{'x' * 500_000}"
        return _SUBSCRIBE, {"name": str(number), "predicate": {"==": [{"var": "label"}, literal]}}

    await me.send(map(subscription, itertools.cycle(me.times(600))), 4)


async def _name_durables(me: Abuser) -> None:
    fields = {"scope": "global", "durable": True, "predicate": {"==": [{"var": "label"}, "never"]}}
    await me.send(((_SUBSCRIBE, {"name": str(n), **fields}) for n in itertools.cycle(me.times(3_000))), 32)


async def _match_everything(me: Abuser) -> None:
    await me.send(((_SUBSCRIBE, {"name": str(n), "scope": "global"}) for n in itertools.cycle(me.times(10_000))), 32)


async def _take_regexes_from_labels(me: Abuser) -> None:
    predicate = {"regex_match": [{"var": "metadata.text"}, {"var": "metadata.regex"}]}
    costly = [(_RUNAWAY, _BAIT), (r"(?=x)|\p{L}*\p{N}", "я" * 40_000), ("(?:" * 12 + "a" + ")+" * 12, "b")]

    def events() -> Iterator[Event]:
        for number, (regex, text) in enumerate(itertools.cycle(costly)):
            yield _SUBSCRIBE, {"name": "s", "group_id": ARENA, "predicate": predicate}
            yield _post("x", ["o", "l", "1.0.0", {"regex": f"{regex}(?#{number})", "text": text}])

    await me.send(events(), 8)


async def _run_away(me: Abuser) -> None:
    pattern = {"name": "runaway", "pattern": _RUNAWAY, "scope": "global"}
    await asyncio.gather(
        me.send(itertools.repeat(("register_pattern", pattern)), 1),
        Abuser("user-baiter", 1).send(itertools.repeat(_post(_BAIT)), 1),
    )


async def _flood(me: Abuser) -> None:
    await me.send(itertools.repeat(_post(_PASTE)), 32)


async def _chatter(me: Abuser) -> None:
    await me.send(itertools.repeat(_post("Is anybody there? " * 10)), len(me.times(2_000)))


async def _label(me: Abuser) -> None:
    """It has met the limit on a bot's messages, and writes labels instead."""
    targets = [f"{number:013}-{'0' * 12}" for number in range(1, 41)]
    posts = [("message", {"id": target, "group_id": ARENA, "content": "x"}) for target in targets]
    metadata = {"text": _PASTE[:99_000]}
    labels = (
        ("label_assigned", {"target_msg_id": targets[n % 30], "labels": [["o", "l", f"1.0.{n}", metadata]]})
        for n in itertools.count()
    )
    await me.send(itertools.chain(posts, labels), 32)


async def _leak(me: Abuser) -> None:
    links: list[WebSocketLink] = []
    while True:
        links = [link for link in links if not link.failure]
        if len(links) < len(me.times(2_000)):
            links += await asyncio.gather(*(me.connect() for _ in me.times(50)))
        else:
            await asyncio.sleep(0.1)


async def _found_groups(me: Abuser) -> None:
    await me.send((("create_group", {"group_id": f"spam-{n}"}) for n in itertools.cycle(me.times(300))), 8)


async def _stampede(me: Abuser) -> None:
    while True:
        await me.send([_post(_PASTE, group_id="general")] * 10, 10)
        for link in await asyncio.gather(*(me.connect() for _ in me.times(500))):
            link.close()
        await asyncio.sleep(3)


async def _stall(me: Abuser) -> None:
    """The hub cuts a stalled reader off, so new ones keep coming."""
    links = []
    while True:
        links.append(link := await me.connect())
        link.emit("join_group", {"group_id": ARENA})
        link.transport.pause_reading()
        await asyncio.sleep(0.5)


async def _bots_return(_: Abuser) -> None:
    """The workload has made them members of every group."""
    bots = [Abuser(f"bot-returning{number}", 1) for number in range(RETURNING_BOTS)]
    while True:
        links = await asyncio.gather(*(bot.connect() for bot in bots))
        for link in links:
            link.emit("register_bot", {})
        await asyncio.sleep(3)
        for link in links:
            link.close()


async def _loop_on_echo(me: Abuser) -> None:
    await me.send(itertools.repeat(_post("@echo help", group_id="general")), 8)


Abuse = Callable[[Abuser], Awaitable[None]]

CULPRITS: dict[str, Abuse] = {
    "user-hoarder": _hoard,
    "user-namer": _name_durables,
    "user-matcher": _match_everything,
    "user-regexer": _take_regexes_from_labels,
    "bot-runaway": _run_away,
    "user-flooder": _flood,
    "bot-labeller": _label,
    "user-leaker": _leak,
    "bot-founder": _found_groups,
    "user-stampede": _stampede,
}
"""The operator's log should name each of these."""
NUISANCES: dict[str, Abuse] = {"user-chatterer": _chatter, "user-stalled": _stall, "bot-returning": _bots_return}
LOOPER = "user-looper"


async def main(scale: float, identities: list[str]) -> None:
    abuses = CULPRITS | NUISANCES | {LOOPER: _loop_on_echo}
    print("Started.")
    await asyncio.gather(*(abuses[identity](Abuser(identity, scale)) for identity in identities))


if __name__ == "__main__":
    raise_open_file_limit()
    with suppress(KeyboardInterrupt), asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(main(float(sys.argv[1]), sys.argv[2:]))
