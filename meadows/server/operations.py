"""Every event that a client may send: its payload, the handler that decides it, and the reply that follows."""

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar

import msgspec

from meadows.handlers import (
    NOTHING,
    Context,
    Decision,
    access,
    annotations,
    changes,
    groups,
    hooks,
    membership,
    memory,
    messages,
    moderation,
    notifications,
    read_positions,
    reads,
)
from meadows.handlers import subscriptions as positions
from meadows.protocol import EventName as Name
from meadows.protocol import commands
from meadows.server.replies import history
from meadows.server.replies.accounts import AccountReplies
from meadows.server.replies.groups import GroupReplies
from meadows.server.replies.interests import InterestReplies
from meadows.server.replies.moderation import ModerationReplies
from meadows.server.replies.notifications import NotificationReplies
from meadows.server.replies.outcome import Outcome
from meadows.server.replies.searches import SearchReplies
from meadows.server.replies.unread import UnreadReplies, fetch_unread
from meadows.server.session import FULL_LOAD, Session

C = TypeVar("C", bound=commands.Command)
V = TypeVar("V")

Handler = Callable[[C, Context], Decision[V]]
Reply = Callable[[Session, C, V], Outcome]
"""Given the decision's value, once the event and all before it are on disk."""

_READ = FULL_LOAD // 4


class SocketEvent(msgspec.Struct, array_like=True, gc=False):
    """A Socket.IO event is an array of its name and its payload."""

    name: str


class Operation(Generic[C, V]):
    __slots__ = (
        "bots_only",
        "decide",
        "decoder",
        "event_decoder",
        "load",
        "mostly_reads",
        "only_reads",
        "reply",
        "seconds",
    )

    def __init__(
        self,
        payload: type[C],
        decide: Handler[C, V],
        reply: Reply[C, V] | None = None,
        *,
        bots_only: bool = False,
        load: int = 1,
    ) -> None:
        self.decoder, self.event_decoder = _decoders_of(payload)
        self.decide = decide
        self.reply = reply
        self.bots_only = bots_only
        self.load = load
        """How much of its sender's share of events in flight it takes."""
        self.only_reads = decide in (_no_history, reads.look_at_group, reads.look_at_message)
        """In a cluster it needs no turn."""
        self.mostly_reads = self.only_reads or decide in _MOSTLY_READ
        """It is tried at once while the database is away."""
        self.seconds = 0.0005
        """For one with a load above 1, how long it has lately held the event loop."""


@cache
def _decoders_of(payload: type[commands.Command]) -> tuple["msgspec.json.Decoder[Any]", "msgspec.json.Decoder[Any]"]:
    """For the payload alone, and for the whole event so that a large payload is gone over once."""
    event = msgspec.defstruct("SocketEvent", [("payload", payload | None, None)], bases=(SocketEvent,))
    return msgspec.json.Decoder(payload), msgspec.json.Decoder(event)


def _no_history(command: commands.Command, context: Context) -> Decision[None]:
    return NOTHING


def _after_all_commits(command: commands.Command, context: Context) -> Decision[None]:
    """It is not counted among the reads, so in a cluster it waits for what the other hubs have committed."""
    return NOTHING


_MOSTLY_READ = (_after_all_commits, membership.enter_general, membership.join_group, positions.subscribe)


class Operations:
    def __init__(
        self,
        accounts: AccountReplies,
        rooms: GroupReplies,
        interests: InterestReplies,
        moderating: ModerationReplies,
        searches: SearchReplies,
        pushes: NotificationReplies,
        unread: UnreadReplies,
    ) -> None:
        on, c = Operation, commands
        self.sign_in = on(c.Authenticate, membership.enter_general, accounts.welcome, load=_READ)
        self.webhook = on(c.Post, messages.post_by_webhook, interests.resume_call)
        self.hook = on(hooks.Delivery, hooks.deliver)
        self.over_http = (self.webhook, self.hook)
        table: dict[Name, Operation[Any, Any]] = {
            Name.AUTHENTICATE: self.sign_in,
            Name.FLUSH: on(c.Command, _after_all_commits),
            # Messages
            Name.MESSAGE: on(c.Post, messages.post, interests.resume_call),
            Name.BOT_RESPONSE: on(c.Post, messages.post, interests.resume_call, bots_only=True),
            Name.FORM_SUBMISSION: on(c.SubmitForm, messages.submit_form),
            Name.LABEL_ASSIGNED: on(c.AssignLabels, annotations.assign_labels, bots_only=True),
            Name.SUPERSEDE_LABELS: on(c.AboutLabels, annotations.supersede_labels),
            Name.REMOVE_MESSAGE: on(c.AboutMessage, annotations.remove_message),
            Name.EDIT_MESSAGE: on(c.EditMessage, changes.edit_message),
            Name.STREAM_MESSAGE: on(c.StreamMessage, changes.stream_message, rooms.stream),
            Name.CLOSE_FORM: on(c.AboutMessage, changes.close_form),
            Name.FORM_RESULT: on(c.GiveResult, changes.give_result),
            Name.ADD_REACTION: on(c.React, annotations.toggle_reaction),
            Name.REMOVE_REACTION: on(c.RemoveReaction, annotations.remove_reaction),
            Name.LINK_CLICK: on(c.ClickLink, annotations.click_link),
            Name.TYPING: on(c.InGroup, _no_history, rooms.typing),
            # History
            Name.FETCH_MESSAGES: on(c.FetchMessages, reads.look_at_group, history.fetch_messages, load=_READ),
            Name.FETCH_HISTORY: on(c.FetchHistory, reads.look_at_group, history.fetch_history, load=_READ),
            Name.FETCH_TRACE: on(c.FetchTrace, reads.look_at_message, searches.trace, load=_READ),
            Name.FETCH_ANSWERS: on(c.FetchAnswers, reads.look_at_message, history.fetch_answers, load=_READ),
            Name.FETCH_UNREAD: on(c.FetchUnread, _no_history, fetch_unread, load=FULL_LOAD),
            Name.MARK_READ: on(c.MarkRead, read_positions.mark_read, unread.marked, load=16),
            Name.SEARCH: on(c.Search, _no_history, searches.search, load=FULL_LOAD),
            Name.LIST_LABELS: on(c.Command, _no_history, searches.list_labels, load=FULL_LOAD),
            # Groups. After a deletion the sender's next event waits for the archiving, so it can be create_group.
            Name.CREATE_GROUP: on(c.CreateGroup, groups.create_group, load=16),
            Name.LIST_GROUPS: on(c.Command, _no_history, rooms.list_groups, load=_READ),
            Name.JOIN_GROUP: on(c.JoinGroup, membership.join_group, rooms.joined, load=_READ),
            Name.LEAVE_GROUP: on(c.NamedGroup, membership.leave_group, rooms.left, load=4),
            Name.DELETE_GROUP: on(c.NamedGroup, groups.delete_group, load=FULL_LOAD),
            Name.OPEN_DIRECT: on(c.OpenDirect, groups.open_direct, load=16),
            Name.ADD_MEMBER: on(c.Membership, membership.add_member, load=16),
            Name.REMOVE_MEMBER: on(c.Membership, membership.remove_member, load=16),
            # Moderating
            Name.PURGE: on(c.Purge, moderation.purge, moderating.purge, load=_READ),
            Name.ERASE: on(c.Erase, moderation.erase, moderating.erase, load=_READ),
            # Bots
            Name.SET_MEMORY: on(c.SetMemory, memory.set_memory, bots_only=True),
            Name.FETCH_MEMORY: on(c.FetchMemory, _no_history, history.fetch_memory, bots_only=True, load=_READ),
            Name.REGISTER_BOT: on(c.RegisterBot, _no_history, interests.register_bot, bots_only=True, load=4),
            Name.ACK_COMMAND: on(c.AboutMessage, messages.finish_command, interests.finish_command, bots_only=True),
            Name.BOT_LIST_BOTS: on(c.Command, _no_history, interests.list_bots, load=_READ),
            Name.REGISTER_PATTERN: on(
                c.RegisterPattern, _no_history, interests.register_pattern, bots_only=True, load=_READ
            ),
            Name.UNREGISTER_PATTERN: on(c.Named, _no_history, interests.unregister_pattern, bots_only=True),
            Name.REGISTER_LABEL_SUBSCRIPTION: on(c.Subscribe, positions.subscribe, interests.subscribed, load=8),
            Name.UNREGISTER_LABEL_SUBSCRIPTION: on(c.Named, positions.unsubscribe, interests.unsubscribed),
            Name.ACK_SUBSCRIPTION: on(c.AckSubscription, positions.move_position, interests.acknowledged),
            # Hooks
            Name.CREATE_HOOK: on(c.CreateHook, hooks.create_hook, accounts.hook_made, load=16),
            Name.LIST_HOOKS: on(c.Command, hooks.list_hooks, load=_READ),
            Name.DELETE_HOOK: on(c.Named, hooks.delete_hook, load=16),
            # Accounts
            Name.REQUEST_USER_JWT: on(c.InviteUser, access.invite_user, accounts.invited, load=16),
            Name.REQUEST_BOT_JWT: on(c.InviteBot, access.invite_bot, accounts.invited, load=16),
            Name.RENEW_INVITE: on(c.RenewInvite, access.renew_invite, accounts.invited, load=16),
            Name.LIST_PEOPLE: on(c.ListPeople, moderation.list_people, accounts.list_people, load=_READ),
            Name.REVOKE_TOKENS: on(c.RevokeTokens, access.revoke_tokens, accounts.revoked),
            # Notifications
            Name.GET_NTFY_PREFS: on(c.Command, _no_history, pushes.prefs),
            Name.SAVE_NTFY_PREFS: on(c.NtfyPrefs, notifications.save_prefs, pushes.saved),
            Name.TEST_PUSH: on(c.Command, _no_history, pushes.test_push, load=_READ),
            Name.SET_PRESENCE: on(c.Presence, _no_history, pushes.set_presence),
        }
        self.posts = (table[Name.MESSAGE], table[Name.BOT_RESPONSE])
        self.by_name = {name.encode(): operation for name, operation in table.items()}
