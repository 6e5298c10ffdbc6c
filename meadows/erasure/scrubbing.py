"""One line without the erased text. Lines are plain JSON here, since kept originals have other formats."""

import msgspec

from meadows.erasure.salvage import pieces_of
from meadows.erasure.scanning import Json, Needles, parsed, spellings
from meadows.erasure.targets import Targets, quoted_id


class Scrubber:
    def __init__(self, targets: Targets) -> None:
        self._targets = targets
        names = {each for name in (*targets.ids, *filter(None, [targets.user_id])) for each in spellings(name)}
        bots = {each for bot in targets.copies.bots for each in spellings(bot)}
        self.suspects = Needles({*names, *bots, b'"original_command"', b'"memory_set"', b'"set_aside"'})
        """Finds the lines of a log that may need scrubbing."""
        self._giveaways = Needles(names | targets.fragments)

    def line(self, text: bytes, group_id: str, *, is_log: bool) -> bytes:
        """Returns the same bytes if there is nothing to take out."""
        if (record := parsed(text)) is None:
            if not self._giveaways.is_in(text):
                return text
            # A damaged line may hold other people's whole records, which a repair can still recover.
            whole = (piece for piece, found in pieces_of(text) if found and parsed(piece))
            return b"".join(self.line(piece, group_id, is_log=is_log) for piece in whole)
        scrubbed = self._event(record, group_id) if "event" in record else self._message(record, is_log)
        if is_log:
            scrubbed = self._targets.copies.cut_from(group_id, scrubbed)
        return text if scrubbed == record else msgspec.json.encode(scrubbed)

    def _message(self, message: Json, is_log: bool) -> Json:
        targets, author = self._targets, message.get("user_id")
        is_theirs = targets.user_id is not None and author == targets.user_id
        if is_theirs and message.get("type") == "reaction":
            return {**_without(message, "email"), "emoji": "", "erased": True}
        is_copy = not is_log and (author, _hash_of(message.get("content"))) in targets.texts
        if is_theirs or is_copy or _is_among(message.get("id"), targets.ids):
            return _erased(message)
        # Two fields of other people's messages hold copies: a reply's `original_command`, and a format 1 quote.
        is_reply = _is_among(quoted_id(message), targets.ids)
        if ("", _hash_of(message.get("original_command"))) in targets.texts or is_reply:
            message = _without(message, "original_command")
        quoted = message.get("quoted_message")
        if isinstance(quoted, dict) and quoted.get("content"):
            is_copy = (quoted.get("user_id"), _hash_of(quoted["content"])) in targets.texts
            if is_reply or is_copy or (targets.user_id and quoted.get("user_id") == targets.user_id):
                message = {**message, "quoted_message": {**quoted, "content": ""}}
        return message

    def _event(self, event: Json, group_id: str) -> Json:
        targets = self._targets
        is_theirs = targets.user_id is not None and targets.user_id == event.get("user_id", event.get("applied_by"))
        match event["event"]:
            case "label_assigned" if is_theirs or _is_among(event.get("target_msg_id"), targets.ids):
                return {**event, "labels": list(map(_bare, event.get("labels") or ()))}
            case "message_edited" if is_theirs or _is_among(event.get("message_id"), targets.ids):
                return {**_without(event, "mentions", "metadata"), "content": ""}
            case "form_result" if is_theirs or _is_among(event.get("submission_id"), targets.ids):
                return {**event, "errors": {"": ""}} if event.get("errors") else event
            case "group_created" if targets.user_id and event.get("created_by") == targets.user_id:
                return _without(event, "description")
            case "link_clicked" if is_theirs or _is_among(event.get("message_id"), targets.ids):
                return {**event, "url": ""}
            case "reaction_removed" if is_theirs:
                return {**event, "emoji": ""}
            case "memory_set" if is_theirs or (group_id, event.get("user_id"), event.get("seq")) in targets.memory:
                return {**_without(event, "value"), "key": "", "erased": True}
            case "set_aside" if isinstance(original := event.get("original"), str):
                lines = (self.line(each, group_id, is_log=False) for each in original.encode().split(b"\n"))
                return {**event, "original": b"\n".join(lines).decode()}
        return event


def _erased(message: Json) -> Json:
    kept = _without(message, "mentions", "metadata", "references", "original_command", "email")
    if isinstance(labels := message.get("labels"), list) and labels:
        kept["labels"] = list(map(_bare, labels))
    if isinstance(quoted := message.get("quoted_message"), dict) and quoted.get("content"):
        kept["quoted_message"] = {**quoted, "content": ""}
    return {**kept, "content": "", "erased": True}


def _bare(label: object) -> object:
    if isinstance(label, dict):
        return {**label, "metadata": None}
    return label[:3] if isinstance(label, list) else label


def _without(record: Json, *keys: str) -> Json:
    return {key: value for key, value in record.items() if key not in keys}


def _hash_of(text: object) -> int | None:
    return hash(text) if isinstance(text, str) else None


def _is_among(message_id: object, ids: set[str]) -> bool:
    return isinstance(message_id, str) and message_id in ids
