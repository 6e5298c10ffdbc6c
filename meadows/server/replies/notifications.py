"""A person's notification settings, test pushes, and whether they are looking."""

from collections.abc import Collection

from meadows.protocol import EventName
from meadows.protocol.commands import Command, NtfyPrefs, Presence
from meadows.server.ntfy import Notifier
from meadows.server.pushing import Attempt
from meadows.server.replies.outcome import Ack, Later, Outcome
from meadows.server.session import Session


class NotificationReplies:
    def __init__(self, notifier: Notifier, servers: Collection[str]) -> None:
        self._notifier = notifier
        self._servers = servers

    def prefs(self, session: Session, command: Command, _: None) -> None:
        saved = session.reader.ntfy_prefs()
        shown = {field: getattr(saved or NtfyPrefs(), field) for field in NtfyPrefs.__struct_fields__}
        if saved and (stopped := self._notifier.why_stopped(saved)):
            shown |= {"enabled": False, "stopped": stopped}
        if last := self._notifier.last_attempts.get(session.claims.sub):
            shown["last_push"] = _outcome(last[1])
        session.emit(EventName.NTFY_PREFS, {**shown, "servers": self._servers})

    def saved(self, session: Session, command: NtfyPrefs, _: None) -> None:
        session.emit(EventName.NTFY_PREFS_SAVED, {"success": True})

    def test_push(self, session: Session, command: Command, _: None) -> Outcome:
        return Later(self._notifier.test(session.claims.sub), _outcome)

    def set_presence(self, session: Session, command: Presence, _: None) -> None:
        session.is_hidden = command.hidden
        self._notifier.heard_from(session)


def _outcome(attempt: Attempt) -> Ack:
    return {"timestamp": attempt.timestamp, "sent": not attempt.problem, "problem": attempt.problem}
