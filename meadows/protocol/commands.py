"""The payloads that clients send. Decoding one is its validation; unknown fields are ignored."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

from meadows.protocol import limits
from meadows.protocol.labels import Label, LabelObject
from meadows.protocol.positions import LATEST_SEQ

Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS)]
ShortText = Annotated[str, Meta(max_length=limits.NAME_CHARS)]
Text = Annotated[str, Meta(max_length=2_000)]
Seq = Annotated[int, Meta(ge=0, le=LATEST_SEQ)]
Identity = Annotated[str, Meta(pattern=r"^(user|bot)-.", max_length=limits.NAME_CHARS)]
Recipients = Annotated[list[Identity], Meta(max_length=limits.RECIPIENTS)]
Scope = Literal["room", "global"]
RequestId = ShortText | int | None
SentLabel = Label | LabelObject


class Command(Struct, kw_only=True, gc=False):
    """Used as it is for events without a payload."""


class Authenticate(Command, kw_only=True):
    token: str = ""
    positions: dict[str, Seq] = {}
    as_of: ShortText = ""
    hidden: bool = False


class InGroup(Command, kw_only=True):
    group_id: ShortText | None = None


class Quote(Command, kw_only=True):
    id: str


class Post(InGroup, kw_only=True):
    content: str = ""
    id: str | None = None
    uuid: str | None = None
    type: str | None = None
    labels: list[SentLabel] | None = None
    metadata: dict[str, Any] | None = None
    references: dict[str, Any] | None = None
    quoted_message: Quote | None = None
    original_command: str | None = None
    to: Recipients | None = None
    reply_to: str | None = None
    caused_by: ShortText | None = None


class StreamMessage(InGroup, kw_only=True):
    id: str
    text: str
    to: Recipients | None = None


class SubmitForm(InGroup, kw_only=True):
    form_data: dict[str, Any]
    answer_label: SentLabel | None = None
    reply_to: str | None = None
    id: str | None = None


class AboutLabels(Command, kw_only=True):
    target_msg_id: str
    labels: list[SentLabel]


class AssignLabels(AboutLabels, kw_only=True):
    backfill: bool = False


class AboutMessage(Command, kw_only=True):
    message_id: str


class EditMessage(AboutMessage, kw_only=True):
    content: str
    metadata: dict[str, Any] | None = None


class GiveResult(Command, kw_only=True):
    submission_id: str
    errors: Annotated[dict[ShortText, Text], Meta(max_length=200)] | None = None


class ClickLink(AboutMessage, kw_only=True):
    url: Annotated[str, Meta(min_length=1, max_length=8_192)]


class React(Command, kw_only=True):
    emoji: Annotated[str, Meta(min_length=1, max_length=64)]
    target_message_id: str


class RemoveReaction(React, kw_only=True):
    user_id: Identity | None = None


class CreateGroup(Command, kw_only=True):
    group_id: ShortText = ""
    name: ShortText | None = None
    description: Text | None = None
    private: bool = False


class NamedGroup(Command, kw_only=True):
    group_id: ShortText


class Membership(NamedGroup, kw_only=True):
    user_id: Identity


class OpenDirect(Command, kw_only=True):
    user_id: Identity


class JoinGroup(NamedGroup, kw_only=True):
    after: Seq | None = None
    as_of: ShortText = ""


class FetchMessages(InGroup, kw_only=True):
    message_ids: Annotated[list[str], Meta(max_length=limits.FETCH_IDS)]
    request_id: RequestId = None


class FetchHistory(InGroup, kw_only=True):
    before: Seq | None = None
    after: Seq | None = None
    as_of: ShortText = ""
    limit: Annotated[int, Meta(ge=1, le=limits.PAGE_MESSAGES)] = 100
    all: bool = False
    request_id: RequestId = None


class FetchTrace(AboutMessage, kw_only=True):
    request_id: RequestId = None


class FetchAnswers(FetchTrace, kw_only=True):
    after: Seq = 0


class MarkRead(NamedGroup, kw_only=True):
    seq: Seq
    as_of: ShortText = ""


class FetchUnread(InGroup, kw_only=True):
    after: ShortText = ""


class Search(Command, kw_only=True):
    query: Annotated[str, Meta(max_length=limits.QUERY_CHARS)] = ""
    predicate: dict[str, Any] | bool | None = None
    before: Annotated[int, Meta(ge=-(2**62), le=2**62)] | None = None
    limit: Annotated[int, Meta(ge=1, le=limits.PAGE_MESSAGES)] = 50
    request_id: RequestId = None


class Offer(Command, kw_only=True):
    """One of a bot's commands or services."""

    name: ShortText
    description: Text = ""
    schema: dict[str, Any] | UnsetType = UNSET


class RegisterBot(Command, kw_only=True):
    description: Text = ""
    commands: Annotated[list[Offer], Meta(max_length=100)] = []
    services: Annotated[list[Offer], Meta(max_length=100)] = []
    acknowledges: bool = False
    context_limit: Annotated[int, Meta(ge=0, le=limits.PAGE_MESSAGES)] = 30


class SetMemory(InGroup, kw_only=True):
    key: Annotated[str, Meta(max_length=limits.MEMORY_KEY_CHARS)]
    value: Any = UNSET
    message_id: ShortText | None = None


class FetchMemory(Command, kw_only=True):
    after: Annotated[str, Meta(pattern=r"^[a-z0-9_-]{1,32}:[0-9]{1,16}$")] | None = None


class Named(Command, kw_only=True):
    name: Name


class RegisterPattern(Named, kw_only=True):
    pattern: Annotated[str, Meta(max_length=limits.PATTERN_CHARS)]
    scope: Scope = "room"
    group_id: ShortText | None = None


class Subscribe(Named, kw_only=True):
    predicate: dict[str, Any] | bool | None = None
    scope: Scope = "room"
    group_id: ShortText | None = None
    deliver: Literal["label_only", "message_only", "both"] = "label_only"
    durable: bool = False
    queue: Name | None = None
    window: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    start: Literal["now", "start"] | dict[str, Seq] | None = field(default=None, name="from")
    as_of: ShortText = ""
    since: ShortText | None = None
    """Groups that `from` does not name are read from this time on, not from now."""


class AckSubscription(Named, kw_only=True):
    group_id: ShortText
    seq: Seq


class Invite(Command, kw_only=True):
    permissions: list[str] | None = None
    expiry: ShortText | float | None = None


class InviteUser(Invite, kw_only=True):
    username: str


class InviteBot(Invite, kw_only=True):
    bot_name: str


class RenewInvite(Invite, kw_only=True):
    user_id: Identity


class RevokeTokens(Command, kw_only=True):
    user_id: Name
    with_invited: bool = False


class CreateHook(NamedGroup, kw_only=True):
    name: Name
    signed: bool = False


class ListPeople(Command, kw_only=True):
    after: ShortText = ""


class Purge(InGroup, kw_only=True):
    user_id: Identity
    seconds: Annotated[float, Meta(gt=0, le=10**9)] = 3_600


class Erase(Command, kw_only=True):
    message_id: Name | None = None
    user_id: Identity | None = None
    derived: bool = False
    dry_run: bool = False


class Presence(Command, kw_only=True):
    hidden: bool = False


class NtfyPrefs(Command, kw_only=True):
    enabled: bool = False
    server_url: Text = ""
    topic: ShortText = ""
    auth_token: ShortText = ""
