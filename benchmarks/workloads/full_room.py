"""A room of people who each give the example echo bot three commands, beside one user who never stops."""

import asyncio
import random
import time

from benchmarks.load.abuse import abusing
from benchmarks.programs.abusers import LOOPER
from benchmarks.trial import Figures, Trial
from interop.rig.websocket import WebSocketLink

PEOPLE = 200

_COMMANDS_EACH = 3
_SECONDS = 10.0
_PATIENCE_SECONDS = 10.0
_COMMAND = b"@echo echo "
_CARRIED_BYTES = 64


class _Person(asyncio.Protocol):
    """Takes over a link's reading. Decoding all that the room hears would cost more than the hub spends on it."""

    def __init__(self, link: WebSocketLink, number: int) -> None:
        self.asked_at: dict[bytes, float] = {}
        """By the word that the reply will hold."""
        self.waits: list[float] = []
        self._link, self._number, self._tail = link, number, b""
        link.transport.set_protocol(self)

    def ask(self) -> None:
        word = b"~%dx%d~" % (self._number, len(self.asked_at) + len(self.waits))
        self.asked_at[word] = time.perf_counter()
        self._link.emit("message", {"content": (_COMMAND + word).decode()})

    def data_received(self, data: bytes) -> None:
        if not self.asked_at:
            return
        heard, carried = self._tail + data, len(self._tail)
        for word in list(self.asked_at):
            fresh = max(0, carried - len(word) + 1)
            if heard.count(word, fresh) > heard.count(_COMMAND + word, max(0, fresh - len(_COMMAND))):
                self.waits.append(time.perf_counter() - self.asked_at.pop(word))
        self._tail = heard[-_CARRIED_BYTES:]

    def connection_lost(self, exc: Exception | None) -> None:
        self._link.connection_lost(exc)


async def full_room(trial: Trial) -> Figures:
    server, chance, loop = await trial.start(), random.Random(5), asyncio.get_running_loop()
    host = await server.connect("user-host")
    server.run_client("bot-echo", trial.python, "-m", "meadows.bot.examples.echo_bot")
    while not (await host.next("bot_list"))["bots"]:
        pass
    host.on_packets = lambda _: None
    people = [_Person(await server.connect(f"user-pupil{number}"), number) for number in range(trial.count)]
    seconds, due = _SECONDS * trial.count / PEOPLE, _COMMANDS_EACH * len(people)
    async with abusing(server, 1, LOOPER):
        for person in people * _COMMANDS_EACH:
            loop.call_later(chance.uniform(0, seconds), person.ask)
        given_up_at = loop.time() + seconds + _PATIENCE_SECONDS
        while loop.time() < given_up_at and sum(len(person.waits) for person in people) < due:
            await trial.wait(0.05)
    waits = [wait for person in people for wait in person.waits]
    unanswered = [time.perf_counter() - asked_at for person in people for asked_at in person.asked_at.values()]
    return {"slowest_seconds": max(waits + unanswered), "missing": due - len(waits)}
