"""The protocol's vocabulary."""

from enum import StrEnum, auto

NAMESPACE = "/chat"
GENERAL = "general"


class MessageType(StrEnum):
    USER = auto()
    BOT = auto()
    REACTION = auto()
    FORM_SUBMISSION = auto()
    WEBHOOK = auto()
    SYSTEM = auto()
    RPC_REQUEST = auto()
    RPC_RESPONSE = auto()


CHAT_TYPES = frozenset({MessageType.USER, MessageType.BOT, MessageType.WEBHOOK, MessageType.SYSTEM})
"""The types that a room sees. RPC messages and submissions travel by label alone."""


class MessageKind(StrEnum):
    INTERACTIVE_FORM = "interactive-form"


class EventName(StrEnum):
    # Sent by clients; `message` and `label_assigned` go both ways.
    AUTHENTICATE = auto()
    MESSAGE = auto()
    BOT_RESPONSE = auto()
    TYPING = auto()
    REMOVE_MESSAGE = auto()
    FETCH_MESSAGES = auto()
    FETCH_HISTORY = auto()
    FETCH_TRACE = auto()
    LINK_CLICK = auto()
    CREATE_GROUP = auto()
    LIST_GROUPS = auto()
    JOIN_GROUP = auto()
    LEAVE_GROUP = auto()
    DELETE_GROUP = auto()
    ADD_MEMBER = auto()
    REMOVE_MEMBER = auto()
    OPEN_DIRECT = auto()
    ADD_REACTION = auto()
    REMOVE_REACTION = auto()
    REGISTER_BOT = auto()
    BOT_LIST_BOTS = auto()
    REGISTER_PATTERN = auto()
    UNREGISTER_PATTERN = auto()
    REGISTER_LABEL_SUBSCRIPTION = auto()
    UNREGISTER_LABEL_SUBSCRIPTION = auto()
    ACK_SUBSCRIPTION = auto()
    LABEL_ASSIGNED = auto()
    FORM_SUBMISSION = auto()
    GET_NTFY_PREFS = auto()
    SAVE_NTFY_PREFS = auto()
    REQUEST_USER_JWT = auto()
    REQUEST_BOT_JWT = auto()
    RENEW_INVITE = auto()
    REVOKE_TOKENS = auto()
    LIST_PEOPLE = auto()
    PURGE = auto()
    ERASE = auto()
    SET_MEMORY = auto()
    FETCH_MEMORY = auto()
    FLUSH = auto()

    # Sent by the server.
    AUTHENTICATED = auto()
    BOT_AUTHENTICATED = auto()
    AUTH_ERROR = auto()
    MY_PERMISSIONS = auto()
    MESSAGE_REMOVED = auto()
    USER_TYPING = auto()
    JOINED_GROUP = auto()
    MEMBER_ADDED = auto()
    LEFT_GROUP = auto()
    USER_JOINED = auto()
    USER_LEFT = auto()
    GROUP_LIST = auto()
    GROUP_CREATED = auto()
    GROUP_DELETED = auto()
    MEMBERS_UPDATED = auto()
    BOT_LIST = auto()
    BOT_REGISTERED = auto()
    BOT_UNREGISTERED = auto()
    BOT_COMMAND = auto()
    BOT_NOT_FOUND = auto()
    RATE_LIMITED = auto()
    PATTERN_REGISTERED = auto()
    PATTERN_UNREGISTERED = auto()
    PATTERN_MATCHED = auto()
    LABEL_SUBSCRIPTION_REGISTERED = auto()
    LABEL_SUBSCRIPTION_UNREGISTERED = auto()
    SUBSCRIPTION_CAUGHT_UP = auto()
    REACTION_ADDED = auto()
    REACTION_TOGGLED = auto()
    REACTION_REMOVED = auto()
    REACTION_REMOVED_EVENT = auto()
    FETCH_MESSAGES_RESULT = auto()
    FETCH_HISTORY_RESULT = auto()
    FETCH_TRACE_RESULT = auto()
    NTFY_PREFS = auto()
    NTFY_PREFS_SAVED = auto()
    USER_JWT_GENERATED = auto()
    BOT_JWT_GENERATED = auto()
    ERROR = auto()
