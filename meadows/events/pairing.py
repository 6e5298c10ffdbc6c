"""Pairing RPC responses with their requests, for the live hub and for `meadows log` alike."""

from collections import OrderedDict
from collections.abc import Callable
from itertools import chain, islice
from typing import Generic, TypeVar

from meadows.protocol import Label, Message
from meadows.protocol.labels import request_id_of

T = TypeVar("T")

Rank = Callable[[T, Message], tuple[object, ...]]
"""How well a request fits a response."""

_RIVALS_WEIGHED = 16


def service_label(request: Message) -> Label | None:
    """The label that carries the request id names the service."""
    labels = request.labels
    return labels[0] if len(labels) == 1 else max(labels, key=lambda each: bool(request_id_of([each])), default=None)


def named_provider(request: Message) -> str | None:
    """The other bot, if any, that the request is addressed to."""
    label = service_label(request)
    return origin if label and (origin := label.origin).startswith("bot-") and origin != request.user_id else None


class OpenRequests(Generic[T]):
    """The requests that have no response yet, each with whatever its user keeps about it."""

    def __init__(self) -> None:
        self.by_message_id: OrderedDict[str, T] = OrderedDict()
        self._request_ids: dict[str, str] = {}
        self._by_request_id: dict[str, dict[str, T]] = {}
        """Callers choose request ids, so several requests can share one."""

    def begin(self, message_id: str, request_id: str | None, about: T) -> None:
        if message_id in self.by_message_id:
            self.finish(message_id)
        self.by_message_id[message_id] = about
        if request_id:
            self._request_ids[message_id] = request_id
            self._by_request_id.setdefault(request_id, {})[message_id] = about

    def answered_by(self, response: Message, rank: Rank[T], is_open: Callable[[T], bool] = bool) -> str | None:
        """The message id of the request that a response names, or else of the best with its request id."""
        if response.reply_to:
            return response.reply_to
        rivals = self._by_request_id.get(request_id_of(response.labels) or "", {})
        if len(rivals) == 1:
            (only,) = rivals
            return only if is_open(rivals[only]) else None
        return _best_of(rivals, response, rank, is_open)

    def finish(self, message_id: str) -> T | None:
        if request_id := self._request_ids.pop(message_id, None):
            rivals = self._by_request_id.pop(request_id)
            if len(rivals) > 1:
                del rivals[message_id]
                self._by_request_id[request_id] = rivals
        return self.by_message_id.pop(message_id, None)


def _best_of(rivals: dict[str, T], response: Message, rank: Rank[T], is_open: Callable[[T], bool]) -> str | None:
    oldest = (each for each in rivals if is_open(rivals[each]))
    newest = (each for each in reversed(rivals) if is_open(rivals[each]))
    weighed = chain(islice(oldest, _RIVALS_WEIGHED), islice(newest, _RIVALS_WEIGHED))
    return max(weighed, key=lambda each: rank(rivals[each], response), default=None)
