"""From a frame to the handlers that asked for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from meadows.client.registry import SUBSCRIBE, Registry
from meadows.client.running import Delivery, Handler, Runner
from meadows.protocol.room_events import position_in

Topic = str | tuple[str, str]
"""An event's name, or that and a subscription's."""


class Listeners:
    def __init__(self, runner: Runner, registry: Registry) -> None:
        self.by_topic: dict[Topic, tuple[Callable[..., object], ...]] = {}
        self.replaying: set[str] = set()
        """Subscriptions that were written for live traffic and now replay: they must not answer old calls and forms."""
        self._runner = runner
        self._registry = registry

    def add(self, topic: Topic, function: Callable[..., Any], *, inline: bool) -> None:
        handler = Handler(function)
        listener = function if inline and not handler.is_async else partial(self._start, handler)
        self.by_topic[topic] = (*self.by_topic.get(topic, ()), listener)

    def tell(self, topic: Topic, *args: Any) -> None:
        for listener in self.by_topic.get(topic, ()):
            self._runner.inline(listener, *args)

    def dispatch(self, event: str, payload: Any) -> None:
        if event == "message" and "subscriptions" in payload:
            self._deliver(event, payload, payload["subscriptions"])
        elif event == "label_assigned":
            self._deliver(event, payload, [payload["subscription_name"]])
        else:
            if event == "subscription_caught_up" and (cursor := self._registry.cursors.get(payload["name"])):
                cursor.replayed(payload["positions"], payload["timestamp"])
            elif event == "group_created":
                for each in self._registry.cursors.values():
                    each.rewind(payload["id"], 0)
            if event in self.by_topic:
                self.tell(event, payload)

    def _deliver(self, event: str, payload: dict[str, Any], names: list[str]) -> None:
        registry, runner = self._registry, self._runner
        everything: list[Delivery] = []
        is_new = False
        for name in names:
            delivery = None
            if cursor := registry.cursors.get(name):
                more_follows = event == "message" and registry.standing[SUBSCRIBE, name].get("deliver") == "both"
                seq, timestamp = position_in(payload)
                if not (delivery := cursor.admit(payload["group_id"], seq, timestamp, more_follows=more_follows)):
                    continue
                everything.append(delivery)
                is_old = name in self.replaying and seq <= cursor.ends.get(payload["group_id"], 0)
                if is_old and payload.get("type") in ("rpc_request", "form_submission"):
                    continue
            is_new = True
            runner.deliveries = (delivery,) if delivery else ()
            self.tell((event, name), payload)
        if is_new and event in self.by_topic:
            runner.deliveries = everything
            self.tell(event, payload)
        runner.deliveries = ()
        for delivery in everything:
            delivery.step()

    def _start(self, handler: Handler, *args: Any) -> None:
        self._runner.start(handler, args)
