"""From a frame to the listeners that asked for it, each time with the delivery that its work belongs to."""

from collections.abc import Callable
from functools import partial

from meadows.client.commands import Commands
from meadows.client.envelopes import Payload
from meadows.client.registry import Registry
from meadows.client.running import Delivery, Runner
from meadows.protocol import EventName

Topic = str | tuple[str, str]
"""An event's name, or that and a subscription's."""
Listener = Callable[[Payload, Delivery], object]


class Listeners:
    def __init__(self, runner: Runner, registry: Registry, commands: Commands) -> None:
        self.by_topic: dict[Topic, tuple[Listener, ...]] = {}
        self._runner = runner
        self._commands = commands
        self._registry = registry

    def add(self, topic: Topic, listener: Listener) -> None:
        self.by_topic[topic] = (*self.by_topic.get(topic, ()), listener)

    def tell(self, topic: Topic, frame: Payload, finished: Callable[[], object] | None = None) -> None:
        delivery = Delivery(self._runner, frame)
        if finished:
            delivery.when_finished(finished)
        self._call(topic, frame, delivery)
        delivery.release()

    def dispatch(self, event: str, frame: Payload) -> None:
        if event == "message" and "subscriptions" in frame:
            self._deliver(event, frame, frame["subscriptions"])
        elif event == "label_assigned":
            self._deliver(event, frame, [frame["subscription_name"]])
        elif event == "bot_command" and self._registry.acknowledges:
            if self._commands.admit(frame["id"], delivery := Delivery(self._runner, frame)):
                self._call(event, frame, delivery)
            delivery.release()
        else:
            if event == EventName.SUBSCRIPTION_CAUGHT_UP and (cursor := self._registry.cursors.get(frame["name"])):
                cursor.replayed(frame["positions"], frame["timestamp"])
            elif event == EventName.GROUP_CREATED:
                for each in self._registry.cursors.values():
                    each.rewind(frame["id"], 0)
            if event in self.by_topic:
                self.tell(event, frame)

    def _deliver(self, event: str, frame: Payload, names: list[str]) -> None:
        """Each subscription has a delivery of its own, so that a slow one holds up no other's position."""
        deliveries: list[Delivery] = []
        for name in names:
            delivery, cursor = Delivery(self._runner, frame), self._registry.cursors.get(name)
            if cursor and not cursor.admit(event, frame, delivery):
                delivery.release()
                continue
            deliveries.append(delivery)
            self._call((event, name), frame, delivery)
        if not (deliveries and event in self.by_topic):
            _release(deliveries)
            return
        shared = Delivery(self._runner, frame)
        shared.retries = any(each.retries for each in deliveries)
        shared.is_bounded = any(each.is_bounded for each in deliveries)
        shared.is_from_history = any(each.is_from_history for each in deliveries)
        shared.is_news = any(each.is_news for each in deliveries)
        shared.name = next((f"any {each.name}" for each in deliveries if each.name), "")
        shared.when_finished(partial(_release, deliveries))
        self._call(event, frame, shared)
        shared.release()

    def _call(self, topic: Topic, frame: Payload, delivery: Delivery) -> None:
        for listener in self.by_topic.get(topic, ()):
            self._runner.inline(listener, frame, delivery)


def _release(deliveries: list[Delivery]) -> None:
    for delivery in deliveries:
        delivery.release()
