"""One pass of a bot over history, which can replace what its older versions said, or be a dry run.

Superseding cannot be undone. So it comes last, only for the messages that the bot was handed, and only if nothing
failed. A pass that is cut short has added labels and taken none away.
"""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from typing import Any

from semver import Version

from meadows.bot.anybot import AnyBot
from meadows.bot.dry_run import made_up_ack
from meadows.bot.labels import assigned_in
from meadows.bot.report import Report
from meadows.client import Delivery, Payload, Receipt
from meadows.protocol import EventName, Label, Refusal

_BATCH = 500


class Relabelling:
    def __init__(self, bot: AnyBot, *, replace: bool, dry_run: bool) -> None:
        self._bot = bot
        self._client = bot.client
        self._replaces = replace
        self._is_dry_run = dry_run
        self._is_watching = False
        self._began_at = ""
        self._errors_before = bot.logged_errors
        self._posts = 0
        self._handed: defaultdict[str, set[str]] = defaultdict(set)
        """Message ids by group."""
        self._applied: defaultdict[str, list[Label]] = defaultdict(list)
        self._withdrawn: defaultdict[str, list[Label]] = defaultdict(list)
        self._interned: dict[Label, Label] = {}

    async def start(self, server_url: str | None = None, token: str | None = None) -> None:
        self._is_watching, self._bot.is_dry_run = True, self._is_dry_run
        self._client.intercept(self._see_sent)
        self._client.listen(EventName.JOINED_GROUP, self._see_time)
        for event in (EventName.MESSAGE, EventName.LABEL_ASSIGNED):
            self._client.listen(event, self._see_handed)
        await self._bot.start(server_url, token, rewind=True)

    async def finish(self) -> Report:
        """Waits until the bot has caught up. After a dry run, the bot has stopped."""
        while (progress := self._client.progress) and not progress.caught_up:
            await asyncio.sleep(0.01)
        if self._client.closed:
            await self._client.wait()
            raise Refusal("closed", "The bot stopped before it had caught up, so nothing was replaced.")
        await self._client.flush()
        self._is_watching = False
        report = Report(self._bot.id, self._is_dry_run, posts=self._posts)
        report.failures = self._bot.logged_errors - self._errors_before
        for group_id, handed in self._handed.items():
            ids = sorted(handed)
            for at in range(0, len(ids), _BATCH):
                await self._compare_batch(group_id, ids[at : at + _BATCH], report)
        for message_id, labels in self._applied.items():  # These are on messages that it was not handed from history.
            for label in labels:
                report.note("added", label, message_id)
        if self._is_dry_run:
            await self._bot.stop()
        self._client.intercept(None)
        self._bot.is_dry_run = False
        return report

    async def _compare_batch(self, group_id: str, message_ids: list[str], report: Report) -> None:
        by_message: defaultdict[str, list[Payload]] = defaultdict(list)
        try:
            for record in await self._client.fetch_messages(message_ids, group_id):
                by_message[record.get("target_msg_id") or record["id"]].append(record)
        except Refusal as refusal:
            if refusal.code != "unknown_group":  # It has been deleted meanwhile.
                raise
        receipts: list[Receipt[Payload]] = []
        for message, *records in by_message.values():
            if not message["removed"] and message["user_id"] != self._bot.id:
                report.messages += 1
                if outdated := self._compare(message, records, report):
                    receipts += self._bot.supersede_labels(message["id"], outdated)
        for receipt in receipts:
            await receipt

    def _compare(self, message: Payload, records: list[Payload], report: Report) -> list[Label]:
        """Notes the fate of each of the bot's labels on one message, and returns those that are to be replaced."""
        applied, withdrawn = self._applied.pop(message["id"], []), self._withdrawn.pop(message["id"], [])
        example, outdated = f"{message['group_id']}#{message['seq']} {message['content'][:200]}", []
        replaces = self._replaces and not report.failures
        for each in assigned_in(records):
            if each.applied_by != self._bot.id:
                continue
            if is_applied := (label := Label(*each.label[:3])) in applied:
                applied.remove(label)
            if label in withdrawn:
                report.note("superseded", label, example)
            elif not each.stands:
                if is_applied:
                    report.note("barred", label, example)
            elif is_applied and each.timestamp > self._began_at:
                report.note("added", label, example)
            elif replaces and not is_applied and _is_older(label.semver, self._bot.version):
                report.note("superseded", label, example)
                outdated.append(label)
            else:
                report.note("kept", label, example)
        for label in applied:
            report.note("added", label, example)
        return outdated

    def _see_time(self, page: Payload, _: Delivery) -> None:
        """The hub's own clock says which labels are this pass's work."""
        self._began_at = self._began_at or page["timestamp"]

    def _see_handed(self, frame: Payload, delivery: Delivery) -> None:
        if self._is_watching and delivery.is_from_history and not frame.get("address"):
            self._handed[frame["group_id"]].add(frame.get("target_msg_id") or frame["id"])

    def _see_sent(self, event: str, payload: Any) -> Payload | None:
        if self._is_watching and event in (EventName.LABEL_ASSIGNED, EventName.SUPERSEDE_LABELS):
            with suppress(TypeError, KeyError):  # The hub would refuse it.
                self._note(self._applied if event == EventName.LABEL_ASSIGNED else self._withdrawn, payload)
        elif event == EventName.MESSAGE and payload.get("type") not in ("rpc_request", "rpc_response"):
            self._posts += 1
        return made_up_ack(self._bot.id, event, payload) if self._is_dry_run else None

    def _note(self, notes: defaultdict[str, list[Label]], payload: Payload) -> None:
        noted = notes[payload["target_msg_id"]]
        for each in payload["labels"]:
            fields = map(each.get, Label._fields[:3]) if isinstance(each, dict) else each[:3]
            if (label := Label(*fields)) not in noted:
                noted.append(self._interned.setdefault(label, label))


@lru_cache(1_024)
def _is_older(version: str, than: str) -> bool:
    return Version.is_valid(version) and Version.is_valid(than) and Version.parse(version) < Version.parse(than)
