"""Keeping what a bot sends as private as the message that it answers."""

from meadows.client import MeadowClient, Payload
from meadows.client.envelopes import answering, identities_of
from meadows.protocol.names import GENERAL


class Privacy:
    def __init__(self, client: MeadowClient) -> None:
        self._client = client
        self._audiences = client.audiences

    @property
    def _handled(self) -> Payload | None:
        """The message that the calling handler was started for."""
        if not (frame := self._client.occasion) or "group_id" not in frame:
            return None
        return self._audiences.narrowed.get(frame.get("target_msg_id") or frame.get("message_id", ""), frame)

    def narrow(self, group_id: str, quoted_message_id: str | None, fields: Payload) -> None:
        """Gives a message the `to` of what it answers, unless it has its own."""
        source = self._audiences.narrowed.get(quoted_message_id or "") or self._handled
        if source is None or not self._audiences.is_private(source):
            return
        is_there, audience = source["group_id"] == group_id, answering(source, self._client.id)
        to = fields.get("to", audience if is_there else None)
        fields["to"] = to = to if to is None else identities_of(to)
        is_wider = audience is not None and (to is None or not {*to} <= {*audience, self._client.id})
        if is_wider or not is_there:
            fields.pop("original_command", None)

    def place_call(self, group_id: str | None, source: Payload | None = None) -> tuple[str, list[str] | None]:
        """A request's group and `to`. An open one in `general` would show a private message's words to everyone."""
        source = source or self._handled
        if not (source and group_id in (None, source["group_id"]) and self._audiences.is_private(source)):
            return group_id or GENERAL, None
        # The bot is a service that was called from a group which it is not in.
        if source["group_id"] not in self._audiences.is_open:
            return GENERAL, [self._client.id]
        return source["group_id"], answering(source, self._client.id)
