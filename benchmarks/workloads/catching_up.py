"""Subscribers that start from the beginning of a long log."""

from benchmarks.inputs.logs import GROUP, message_numbers
from benchmarks.inputs.texts import numbered_text
from benchmarks.load.checks import Envelope, listen, require
from benchmarks.load.talk import OrdinaryUser
from benchmarks.trial import Figures, Stopwatch, Trial
from interop.rig.link import Link


class _Reader:
    def __init__(self, link: Link, records: int) -> None:
        self.numbers, self.heard, self._link = message_numbers(records), 0, link
        listen(link, Envelope, self._check, "message")

    def subscribe(self) -> None:
        predicate = {"regex_match": [{"var": "label"}, "^room:"]}
        subscription = {"name": "all", "predicate": predicate, "group_id": GROUP, "deliver": "message_only"}
        self._link.emit("register_label_subscription", {**subscription, "from": "start"})

    def _check(self, messages: list[Envelope]) -> None:
        due = self.numbers[self.heard : self.heard + len(messages)]
        require([message.content for message in messages], [numbered_text(number) for number in due])
        self.heard += len(messages)


async def catch_up(trial: Trial) -> Figures:
    server = await trial.start()
    user = await OrdinaryUser.arrive(server)
    reader = _Reader(await server.connect("bot-reader"), trial.records)
    stopwatch = Stopwatch(server)
    reader.subscribe()
    with user:
        await trial.until(lambda: reader.heard == len(reader.numbers))
    figures = stopwatch.read(reader.heard)
    await trial.until(user.talk.is_settled)
    return {**figures, **user.flow.latency()}


async def stalled_reader(trial: Trial) -> Figures:
    server = await trial.start()
    link = await server.connect("bot-reader")
    reader = _Reader(link, trial.records)
    before = server.program.resident_bytes
    with trial.watching_memory() as resident:
        reader.subscribe()
        await trial.until(lambda: reader.heard)
        link.transport.pause_reading()
        await trial.wait(trial.seconds * 4)  # by default, about as long as the whole catch-up would take
    link.transport.resume_reading()
    await trial.until(lambda: reader.heard >= len(reader.numbers) // 5)  # well past what buffers held
    return {"added_mb": (max(resident) - before) / 1e6}
