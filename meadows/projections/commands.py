"""The commands in a group that their bots have yet to handle."""

from collections.abc import Collection

import msgspec

from meadows.projections.saved import COMMANDS_SLOT, Saved
from meadows.protocol import Message, limits
from meadows.protocol.times import seconds_of

_DECODER = msgspec.msgpack.Decoder(dict[int, float])


class Commands:
    def __init__(self, saved: Saved) -> None:
        self._saved = saved

    def add(self, command: Message) -> None:
        """Those that have waited too long by now are let go, so that a bot which never returns costs nothing."""
        times, now = self._saved.get(COMMANDS_SLOT, _DECODER) or {}, seconds_of(command.timestamp)
        while times and times[oldest := next(iter(times))] < now - limits.COMMAND_SECONDS:
            del times[oldest]
        times[command.seq] = now
        self._saved.put(COMMANDS_SLOT, times)

    def finish(self, seq: int) -> None:
        if (times := self._saved.get(COMMANDS_SLOT, _DECODER)) and times.pop(seq, None) is not None:
            self._saved.put(COMMANDS_SLOT, times)

    def seqs(self) -> Collection[int]:
        return self._saved.get(COMMANDS_SLOT, _DECODER) or ()
