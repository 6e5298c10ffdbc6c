"""RPC from the caller's side."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Any

from meadows.client.audiences import Audiences
from meadows.client.envelopes import Answer, ServiceError, answer_in
from meadows.client.outbox import Lane, Outgoing
from meadows.client.receipts import Receipt
from meadows.protocol import EventName, Refusal, new_message_id
from meadows.protocol.refusal import shown

_PATIENCE_SECONDS = 5.0
"""After the hub's restart a service may be that much slower to come back than its caller."""
_ASK_AGAIN_SECONDS = 0.5


class NoService(TimeoutError):
    """No bot that may answer the call offers the service, so no answer can come."""


class Call(Receipt[Answer]):
    __slots__ = ("deadline", "envelope", "label", "provider", "request", "request_id", "timeout")

    def __init__(self, envelope: dict[str, Any], timeout: float, provider: str | None) -> None:
        super().__init__()
        self.envelope = envelope
        self.label: str = envelope["labels"][0][1]
        self.request_id: str = envelope["labels"][0][3]["request_id"]
        self.timeout = timeout
        self.deadline = time.monotonic() + timeout
        self.provider = provider
        self.request = Outgoing(EventName.MESSAGE, envelope, Lane.CALLS)


class Calls:
    def __init__(self, send: Callable[[Outgoing], None], audiences: Audiences, log: Callable[[str, str], None]) -> None:
        self.open: dict[str, Call] = {}
        """By the request's message id, which a response names in `reply_to`."""
        self._send = send
        self._audiences = audiences
        self._log = log
        self._patient_until = 0.0
        # One timer for all calls: one each is costly, and few ever fire.
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf

    def begin(self, call: Call) -> None:
        self.open[call.envelope["id"]] = call
        if call.deadline < self._timer_due:
            self._set_timer(call.deadline)
        self._ask(call)

    def reconnected(self) -> None:
        """The hub gives a repeated request the stored response, or sends it here later."""
        self._patient_until = time.monotonic() + _PATIENCE_SECONDS
        for call in list(self.open.values()):
            if call.request.done:
                call.request = Outgoing(EventName.MESSAGE, call.envelope, Lane.CALLS)
                self._ask(call)

    def notice(self, response: dict[str, Any]) -> None:
        call = self.open.get(response.get("reply_to", ""))
        if call and call.provider in (None, response["user_id"]):
            try:
                answer = answer_in(response)
            except ServiceError as error:
                self.fail(call, error)
            else:
                self.open.pop(call.envelope["id"], None)
                call.succeed(answer)

    def fail(self, call: Call, error: Exception) -> None:
        if not call.done:
            self.open.pop(call.envelope["id"], None)
            call.request.fail(error)  # so that it is not sent after all
            call.fail(error)
            if not call.watched:
                self._log(f"Calling {shown(call.label)} failed: {error}", "ERROR")

    def abandon(self, reason: Refusal) -> None:
        for call in list(self.open.values()):
            self.fail(call, reason)
        self._set_timer(math.inf)

    def _ask(self, call: Call) -> None:
        def stored(request: Outgoing) -> None:
            if request.error:
                self.fail(call, request.error)
            elif request.value.get("subscribers") != 0:
                return
            elif time.monotonic() + _ASK_AGAIN_SECONDS < min(self._patient_until, call.deadline):
                asyncio.get_running_loop().call_later(_ASK_AGAIN_SECONDS, self._ask_afresh, call)
            else:
                self.fail(call, NoService(self._why_unheard(call)))

        call.request.watched = True
        call.request.when_done(stored)
        self._send(call.request)

    def _why_unheard(self, call: Call) -> str:
        label = shown(call.label)
        if call.provider:
            return f"{shown(call.provider)} does not offer {label}. Check both names, and start that bot."
        if self._audiences.is_private(call.envelope):
            return (
                f"No bot that can see this private call offers {label}. Name one with provider=, "
                "or let it into the conversation."
            )
        return f"Nothing offers {label}. Check the name, and start its bot."

    def _ask_afresh(self, call: Call) -> None:
        """Under a new id, since the hub routes a request only once."""
        if self.open.pop(call.envelope["id"], None):
            call.envelope["id"] = new_message_id()
            call.request = Outgoing(EventName.MESSAGE, call.envelope, Lane.CALLS)
            self.open[call.envelope["id"]] = call
            self._ask(call)

    def _set_timer(self, due: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._timer_due = None, due
        if due < math.inf:
            self._timer = asyncio.get_running_loop().call_later(max(due - time.monotonic(), 0.01), self._expire)

    def _expire(self) -> None:
        now = time.monotonic()
        for call in [call for call in self.open.values() if call.deadline <= now]:
            self.fail(call, TimeoutError(f"{shown(call.label)} did not answer within {call.timeout:g} s."))
        self._set_timer(min((call.deadline for call in self.open.values()), default=math.inf))
