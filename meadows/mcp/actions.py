"""What an agent can do on any hub. Each model is a tool: its fields are the arguments, and its docstring the help."""

from abc import abstractmethod
from typing import ClassVar

import msgspec
from pydantic import BaseModel, ConfigDict, Field

from meadows.client import MeadowClient, Payload
from meadows.client.envelopes import answering
from meadows.protocol import EventName, Label, MessageType, Refusal
from meadows.protocol.names import GENERAL
from meadows.protocol.refusal import shown

_SHOWN_FIELDS = ("id", "group_id", "seq", "timestamp", "type", "user_id", "content", "to", "edited_at", "removed")


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid")
    only_reads: ClassVar[bool] = True

    @abstractmethod
    async def run(self, client: MeadowClient) -> Payload: ...


class Groups(Action):
    """List the groups that you can see."""

    async def run(self, client: MeadowClient) -> Payload:
        await client.emit(EventName.LIST_GROUPS)
        is_open = client.audiences.is_open
        return {"groups": [{"id": each, "private": not is_open[each]} for each in is_open]}


class Search(Action):
    """Find chat messages in every group that you can read, newest first."""

    query: str = Field(
        description='Words, "a phrase", prefix*, in:GROUP, from:NAME, label:NAME, after:7d, before:2027-01-31. '
        "All must hold, and - before one negates it."
    )
    limit: int = Field(20, ge=1, le=100)

    async def run(self, client: MeadowClient) -> Payload:
        hits = [hit async for hit in client.search(self.query, limit=self.limit)]
        return {"messages": _messages_in(msgspec.to_builtins(hits))}


class Read(Action):
    """Read a group's latest messages, oldest first."""

    group: str = GENERAL
    limit: int = Field(30, ge=1, le=100)
    before: int | None = Field(None, ge=1, description="For older messages: a result's `before`, or a message's `seq`.")

    async def run(self, client: MeadowClient) -> Payload:
        page = await client.fetch(EventName.FETCH_HISTORY, group_id=self.group, limit=self.limit, before=self.before)
        return {"messages": _messages_in(page["messages"])} | ({"before": page["next"]} if page["has_more"] else {})


class Trace(Action):
    """Show a message with all that followed from it: replies, labels, and calls to services with their answers."""

    message_id: str

    async def run(self, client: MeadowClient) -> Payload:
        story = await client.fetch(EventName.FETCH_TRACE, message_id=self.message_id)
        records = [record for part in (story, *story.get("elsewhere", ())) for record in part["messages"]]
        return {"messages": _messages_in(records), "has_more": story["has_more"]}


class Post(Action):
    """Post a message in Markdown under your own name. Everyone who can read the group sees it, unless you give `to`."""

    only_reads: ClassVar[bool] = False

    content: str
    group: str = GENERAL
    reply_to: str | None = Field(None, description="The id of a message in that group. The reply is as private as it.")
    to: list[str] | None = Field(None, min_length=1, description="Only for these: user-NAME or bot-NAME.")

    async def run(self, client: MeadowClient) -> Payload:
        to = self.to
        if self.reply_to:
            if not (found := await client.fetch_messages([self.reply_to], self.group)):
                raise Refusal("unknown_message", f"There is no message {shown(self.reply_to)} in {shown(self.group)}.")
            to = to or answering(found[0], client.id)
        posted = await client.send_message(self.content, self.group, self.reply_to, to=to)
        return _messages_in([msgspec.to_builtins(posted)])[0]


ACTIONS: dict[str, type[Action]] = {each.__name__.lower(): each for each in (Groups, Search, Read, Trace, Post)}


def _messages_in(records: list[Payload]) -> list[Payload]:
    """An agent pays for each word, so a message is cut down to what a person sees, with the labels that stand."""
    messages: dict[str, Payload] = {}
    labels: dict[tuple[str, str, str, str, str], Payload | None] = {}
    for record in records:
        target, listed = record.get("target_msg_id", ""), record.get("labels", ())
        if "superseded_by" in record:
            for each in listed:
                labels.pop((target, each["applied_by"], each["origin"], each["label"], each["semver"]), None)
        elif "applied_by" in record:
            for each in listed:
                labels[target, record["applied_by"], each["origin"], each["label"], each["semver"]] = each.get(
                    "metadata"
                )
        elif "type" in record and "content" in record and record["type"] != MessageType.REACTION:
            message = messages[record["id"]] = {name: record[name] for name in _SHOWN_FIELDS if record.get(name)}
            if parent := record.get("reply_to") or (record.get("quoted_message") or {}).get("id"):
                message["reply_to"] = parent
            for each in (Label(*fields) for fields in listed):
                labels[record["id"], record["user_id"], each.origin, each.label, each.semver] = each.metadata
    for (target, _, origin, label, version), metadata in labels.items():
        if target in messages and not (origin == "meadows" and label.startswith("room:")):
            messages[target].setdefault("labels", []).append([origin, label, version, *filter(None, [metadata])])
    return list(messages.values())
