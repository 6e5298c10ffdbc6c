"""Messages that change: edits of old ones, and streams of new ones."""

import random

import msgspec

from benchmarks.inputs.logs import GROUP, author, message_numbers, record_id
from benchmarks.inputs.texts import TEXTS, numbered_text
from benchmarks.load.checks import listen
from benchmarks.load.flow import Flow
from benchmarks.load.talk import poster
from benchmarks.trial import Figures, Trial
from interop.rig.link import event_packet

_PIECES = [f"{word} " for word in " ".join(TEXTS).split()[:100]]
_OFFSETS = [len("".join(_PIECES[:at])) for at in range(len(_PIECES))]


class _Edit(msgspec.Struct, gc=False):
    message_id: str
    content: str


class _Streamed(msgspec.Struct, gc=False):
    """A piece, or the finished message."""

    id: str
    text: str = ""
    offset: int = 0
    content: str = ""


async def edits(trial: Trial) -> Figures:
    link = await (await trial.start()).connect(f"user-{author(0)}")
    await link.join(GROUP)
    chance = random.Random(8)
    own = [record_id(number) for number in message_numbers(trial.records) if author(number) == author(0)]

    def make(number: int) -> tuple[bytes, object]:
        edit = _Edit(chance.choice(own), numbered_text(trial.records + number))
        return event_packet("edit_message", edit), edit

    flow = Flow(link.send, make, 32)
    listen(link, _Edit, lambda heard: flow.check_and_finish([*heard]), "message_edited")
    return await trial.drive([flow])


async def streams(trial: Trial) -> Figures:
    """The streams take turns with a word each, and after its last word each is sent whole and another begins."""
    server = await trial.start()
    reader = await server.connect("user-reader")

    def make(number: int) -> tuple[bytes, object]:
        turn, stream = divmod(number, trial.count)
        finished, at = divmod(turn, len(_PIECES) + 1)
        message_id = record_id(finished * trial.count + stream)
        if at == len(_PIECES):
            whole = "".join(_PIECES)
            return event_packet("message", {"id": message_id, "content": whole}), _Streamed(message_id, content=whole)
        piece = {"id": message_id, "group_id": "general", "text": _PIECES[at]}
        return event_packet("stream_message", piece), _Streamed(message_id, _PIECES[at], _OFFSETS[at])

    flow = await poster(server, make, 32)
    listen(reader, _Streamed, lambda heard: flow.check_and_finish([*heard]), "message_streaming", "message")
    return await trial.drive([flow])
