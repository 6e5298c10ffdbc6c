"""The records that the hub writes by itself. Each is decided in its turn, like a client's event.

None is tried again, so each must be one that can be done without.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from meadows.events.clock import Clock
from meadows.events.records import FORMAT, CommandDone, EventRecord, GroupCreated, NtfyPrefsSaved, ServiceServed
from meadows.handlers import NOTHING, Decision
from meadows.projections.ahead import Ahead
from meadows.projections.registers import Register
from meadows.protocol.names import GENERAL
from meadows.server.ticket import NO_COMMAND, Ticket


class OwnRecords:
    def __init__(self, history: Ahead, clock: Clock, enter: Callable[[Ticket], None]) -> None:
        self._history = history
        self._state = history.state
        self._clock = clock
        self._enter = enter

    def store(
        self, register: Register[Any, Any], record: EventRecord, is_due: Callable[[], bool] = lambda: True
    ) -> None:
        def make() -> Decision[None]:
            record.timestamp = self._clock.now()
            return Decision(None, register.stream, self._history.records_for(register, record)) if is_due() else NOTHING

        self._write(make)

    def open_general(self) -> None:
        def make() -> Decision[None]:
            if self._history.opening_of(GENERAL) or self._state.outage_of(GENERAL):
                return NOTHING
            created = GroupCreated(timestamp=self._clock.now(), format=FORMAT, group_id=GENERAL, name=GENERAL)
            return Decision(None, self._history.new_stream(GENERAL), [created])

        self._write(make)

    def remember_provider(self, service: str, bot: str) -> None:
        self.store(self._state.services, ServiceServed(timestamp="", service=service, user_id=bot))

    def amend_ntfy_prefs(self, before: NtfyPrefsSaved, after: NtfyPrefsSaved) -> None:
        register = self._state.notifications
        self.store(register, after, lambda: self._history.value(register, before.user_id) is before)

    def finish_command(self, bot: str, message_id: str) -> None:
        def make() -> Decision[None]:
            if not ((found := self._history.find(message_id)) and self._history.is_unfinished(found)):
                return NOTHING
            return Decision(
                None, found.stream, [CommandDone(timestamp=self._clock.now(), message_id=message_id, user_id=bot)]
            )

        asyncio.get_running_loop().call_soon(self._write, make)  # This may be in the middle of releasing a commit.

    def restate(self, register: Register[Any, Any]) -> None:
        opening_seq = register.stream.opening_seq

        def make() -> Decision[None]:
            if register.stream.opening_seq != opening_seq:  # Another hub has just done it.
                return NOTHING
            return Decision(None, register.stream, self._history.restated(register, self._clock.now()))

        self._write(make)

    def _write(self, make: Callable[[], Decision[None]]) -> None:
        self._enter(Ticket(None, None, NO_COMMAND, make=make))
