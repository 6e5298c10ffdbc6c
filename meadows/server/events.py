"""Every event that a client may send: its payload, its handler if it writes history, and its reply."""

from collections.abc import Callable
from typing import Any

import msgspec

from meadows.handlers import HANDLERS, WEBHOOK, Handler
from meadows.protocol import EventName as Name
from meadows.protocol import commands
from meadows.server.replies import accounts, groups, history, interests
from meadows.server.session import FULL_LOAD

Reply = Callable[[Any, Any, Any, Any], dict[str, Any] | None]
"""Called with the hub, session, command and decision once all before it is on disk. Adds to the ack."""

_READ = FULL_LOAD // 4


class Call(msgspec.Struct, array_like=True, gc=False):
    """A Socket.IO event is an array of its name and its payload."""

    name: str


class Event(msgspec.Struct, frozen=True):
    decoder: "msgspec.json.Decoder[Any]"
    call_decoder: "msgspec.json.Decoder[Any]"
    """Reads the whole array, so that a large payload is gone over once."""
    decide: Handler | None
    reply: Reply | None
    bots_only: bool
    load: int


EVENTS: dict[str, Event] = {}


def _on(name: str, payload: type, reply: Reply | None = None, *, bots_only: bool = False, load: int = 1) -> None:
    call = msgspec.defstruct("Call", [("payload", payload | None, None)], bases=(Call,))
    EVENTS[name] = Event(
        msgspec.json.Decoder(payload), msgspec.json.Decoder(call), HANDLERS.get(name), reply, bots_only, load
    )


_on(Name.AUTHENTICATE, commands.Authenticate, accounts.welcome, load=_READ)
_on(Name.FLUSH, commands.Command)

_on(Name.MESSAGE, commands.Post, interests.resume_call)
_on(Name.BOT_RESPONSE, commands.Post, interests.resume_call, bots_only=True)
_on(WEBHOOK, commands.Post, interests.resume_call)
_on(Name.FORM_SUBMISSION, commands.SubmitForm)
_on(Name.LABEL_ASSIGNED, commands.AssignLabels, bots_only=True)
_on(Name.REMOVE_MESSAGE, commands.AboutMessage)
_on(Name.ADD_REACTION, commands.React)
_on(Name.REMOVE_REACTION, commands.React)
_on(Name.LINK_CLICK, commands.ClickLink)
_on(Name.TYPING, commands.InGroup, groups.typing)

_on(Name.FETCH_MESSAGES, commands.FetchMessages, history.fetch_messages, load=_READ)
_on(Name.FETCH_HISTORY, commands.FetchHistory, history.fetch_history, load=_READ)
_on(Name.FETCH_TRACE, commands.FetchTrace, history.fetch_trace, load=_READ)

_on(Name.CREATE_GROUP, commands.CreateGroup, groups.created, load=16)
_on(Name.LIST_GROUPS, commands.Command, groups.list_groups, load=_READ)
_on(Name.JOIN_GROUP, commands.JoinGroup, groups.joined, load=_READ)
_on(Name.LEAVE_GROUP, commands.NamedGroup, groups.left, load=4)
# The sender's next event waits until the log is archived, so that it can be create_group.
_on(Name.DELETE_GROUP, commands.NamedGroup, load=FULL_LOAD)

_on(Name.REGISTER_BOT, commands.RegisterBot, interests.register_bot, bots_only=True, load=4)
_on(Name.BOT_LIST_BOTS, commands.Command, interests.list_bots, load=_READ)
_on(Name.REGISTER_PATTERN, commands.RegisterPattern, interests.register_pattern, bots_only=True, load=_READ)
_on(Name.UNREGISTER_PATTERN, commands.Named, interests.unregister_pattern, bots_only=True)
_on(Name.REGISTER_LABEL_SUBSCRIPTION, commands.Subscribe, interests.subscribed, load=8)
_on(Name.UNREGISTER_LABEL_SUBSCRIPTION, commands.Named, interests.unsubscribed)
_on(Name.ACK_SUBSCRIPTION, commands.AckSubscription, interests.acknowledged)

_on(Name.REQUEST_USER_JWT, commands.InviteUser, accounts.invited, load=16)
_on(Name.REQUEST_BOT_JWT, commands.InviteBot, accounts.invited, load=16)
_on(Name.REVOKE_TOKENS, commands.RevokeTokens, accounts.revoked)
_on(Name.GET_NTFY_PREFS, commands.Command, accounts.ntfy_prefs)
_on(Name.SAVE_NTFY_PREFS, commands.NtfyPrefs, accounts.ntfy_prefs_saved)
