"""Handlers decide: a validated command and a context in, records or a refusal out.

They change nothing and write nothing. A message's body reaches them through its group's projection.
"""

from collections.abc import Callable
from typing import Any

from meadows.handlers import access, annotations, groups, messages, notifications, subscriptions
from meadows.handlers.context import Context, Decision
from meadows.protocol import EventName

Handler = Callable[[Any, Context], Decision]

WEBHOOK = "POST /r/{group_id}"

HANDLERS: dict[str, Handler] = {
    EventName.AUTHENTICATE: groups.enter_general,
    EventName.MESSAGE: messages.post,
    EventName.BOT_RESPONSE: messages.post,
    WEBHOOK: messages.post_by_webhook,
    EventName.FORM_SUBMISSION: messages.submit_form,
    EventName.LABEL_ASSIGNED: annotations.assign_labels,
    EventName.REMOVE_MESSAGE: annotations.remove_message,
    EventName.ADD_REACTION: annotations.toggle_reaction,
    EventName.REMOVE_REACTION: annotations.remove_reaction,
    EventName.LINK_CLICK: annotations.click_link,
    EventName.CREATE_GROUP: groups.create_group,
    EventName.JOIN_GROUP: groups.join_group,
    EventName.LEAVE_GROUP: groups.leave_group,
    EventName.DELETE_GROUP: groups.delete_group,
    EventName.REGISTER_LABEL_SUBSCRIPTION: subscriptions.subscribe,
    EventName.UNREGISTER_LABEL_SUBSCRIPTION: subscriptions.unsubscribe,
    EventName.ACK_SUBSCRIPTION: subscriptions.move_position,
    EventName.REQUEST_USER_JWT: access.invite,
    EventName.REQUEST_BOT_JWT: access.invite,
    EventName.REVOKE_TOKENS: access.revoke_tokens,
    EventName.GET_NTFY_PREFS: notifications.read_prefs,
    EventName.SAVE_NTFY_PREFS: notifications.save_prefs,
}

__all__ = ["HANDLERS", "WEBHOOK", "Context", "Decision", "Handler"]
