"""What travels on the wire. Shared by the server and every client; imports nothing else of ours."""

from meadows.protocol.claims import JWTClaims, JWTRole, build_claims
from meadows.protocol.envelope import Message, QuotedMessage, new_message_id
from meadows.protocol.labels import FORM_LABEL, RESERVED_ORIGINS, Label
from meadows.protocol.names import EventName, MessageKind, MessageType
from meadows.protocol.published import (
    AVAILABLE_PERMISSIONS,
    MAX_LABEL_METADATA_LENGTH,
    parse_everyone,
    validate_label_metadata,
)
from meadows.protocol.refusal import Refusal

__all__ = [
    "AVAILABLE_PERMISSIONS",
    "FORM_LABEL",
    "MAX_LABEL_METADATA_LENGTH",
    "RESERVED_ORIGINS",
    "EventName",
    "JWTClaims",
    "JWTRole",
    "Label",
    "Message",
    "MessageKind",
    "MessageType",
    "QuotedMessage",
    "Refusal",
    "build_claims",
    "new_message_id",
    "parse_everyone",
    "validate_label_metadata",
]
