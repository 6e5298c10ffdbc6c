"""From the frames of a subscription or pattern to the events of one handler."""

from meadows.bot.events import LabelEvent, MentionEvent, MessageEvent, PatternEvent
from meadows.bot.sending import Sender
from meadows.client import Delivery, Handler, Payload
from meadows.protocol.mentions import mentions_on


class Listener:
    """A bot hears neither its own messages nor removed ones."""

    def __init__(self, bot: Sender, name: str, handler: Handler) -> None:
        self.name = name
        self.handler = handler
        self.hears_backfill = True
        self._bot = bot
        self._latest: Payload = {}

    def message(self, envelope: Payload, delivery: Delivery) -> None:
        if self._is_heard(envelope):
            event = MessageEvent(self._bot, envelope)
            event.is_backfill = delivery.is_backfill
            delivery.run(self.handler, (event,), event)

    def mention(self, envelope: Payload, delivery: Delivery) -> None:
        """Takes mentions that are not commands. Another bot's do not count, or two bots would talk for ever."""
        bot, content = self._bot, envelope["content"]
        is_direct = envelope["group_id"] in bot.client.audiences.directs
        if is_direct or envelope["user_id"].startswith("bot-") or not self._is_heard(envelope):
            return
        mentions = mentions_on(envelope)
        is_addressed = bool(mentions) and mentions[0].said_to(content) is not None
        if is_addressed and mentions[0].is_of(bot.id):
            return
        is_reply = not is_addressed and envelope.get("quoted_message", {}).get("user_id") == bot.id
        if is_reply or any(each.is_of(bot.id) for each in mentions):
            event = MentionEvent(bot, envelope)
            delivery.run(self.handler, (event,), event)

    def match(self, match: Payload, delivery: Delivery) -> None:
        if match["name"] == self.name and match["sender"] != self._bot.id:
            event = PatternEvent(self._bot, match, match["message_id"], match["sender"])
            delivery.run(self.handler, (event,), event)

    def edit(self, group_id: str | None, frame: Payload, delivery: Delivery) -> None:
        """The message is fetched, since only that says who may see it."""

        def run(found: list[Payload]) -> None:
            if found and self._is_heard(found[0]):
                event = MessageEvent(self._bot, {**found[0], "content": frame["content"]})
                delivery.run(self.handler, (event,), event, event.data)

        if frame["user_id"] != self._bot.id and group_id in (None, frame["group_id"]):
            delivery.after(self._bot.fetch_messages([frame["message_id"]], frame["group_id"]), run)

    def labelled_message(self, envelope: Payload, _: Delivery) -> None:
        self._latest = envelope

    def labels(self, frame: Payload, delivery: Delivery) -> None:
        if frame.get("removed") or frame.get("address") or (delivery.is_backfill and not self.hears_backfill):
            return
        if self._latest.get("id") == frame["target_msg_id"]:
            self._each_label(frame, self._latest, delivery)
        else:  # The hub sends a message only with the first of its labels that matches.
            records = self._bot.fetch_messages([frame["target_msg_id"]], frame["group_id"])
            delivery.after(records, lambda found: self._each_label(frame, found[0], delivery) if found else None)

    def _each_label(self, frame: Payload, envelope: Payload, delivery: Delivery) -> None:
        for label in frame["labels"] if self._is_heard(envelope) else ():
            event = LabelEvent(self._bot, envelope, label, frame["applied_by"])
            event.is_backfill = delivery.is_backfill
            delivery.run(self.handler, (event,), event, envelope)

    def _is_heard(self, envelope: Payload) -> bool:
        return envelope["user_id"] != self._bot.id and not envelope["removed"]
