"""Signing in, invites, revocation and notification preferences."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from meadows.events.records import NtfyPrefsSaved
from meadows.handlers import Decision
from meadows.protocol import EventName, JWTClaims
from meadows.protocol.claims import PERMISSIONS
from meadows.protocol.commands import Authenticate, Command, Invite, NtfyPrefs, RevokeTokens
from meadows.protocol.names import GENERAL
from meadows.server.replies.groups import show_room
from meadows.server.session import Session

if TYPE_CHECKING:
    from meadows.server.hub import Hub


def welcome(hub: Hub, session: Session, command: Authenticate, decision: Decision) -> dict[str, Any]:
    rooms, claims = hub.router.rooms, session.claims
    rooms.arrive(session)
    memberships = [room.id for room in rooms.of(claims.sub)]
    groups, bots = rooms.listing(), hub.router.bots.listing()
    permissions = {
        "permissions": [each for each in claims.permissions if each in PERMISSIONS],
        "available_permissions": PERMISSIONS,
    }
    if claims.is_bot:
        session.emit(EventName.BOT_AUTHENTICATED, {"bot_name": claims.name, "groups": memberships})
    else:
        about = {"user_id": claims.sub, "username": claims.name, "memberships": memberships}
        session.emit(EventName.AUTHENTICATED, {**about, "groups": groups, "bots": bots, **permissions})
    session.emit(EventName.GROUP_LIST, {"groups": groups})
    session.emit(EventName.BOT_LIST, {"bots": bots})
    session.emit(EventName.MY_PERMISSIONS, permissions)
    if general := rooms.get(GENERAL):
        rooms.listen(general, session)
        show_room(session, general)
    else:
        session.report(hub.state.missing_group(GENERAL))
    return {"user_id": claims.sub, "last_seqs": {room.id: room.last_seq for room in rooms.of(claims.sub)}}


def invited(hub: Hub, session: Session, command: Invite, decision: Decision) -> dict[str, Any]:
    claims: JWTClaims = decision.value
    payload = {"token": hub.gate.sign(claims), "bot_name" if claims.is_bot else "username": claims.name}
    session.emit(EventName.BOT_JWT_GENERATED if claims.is_bot else EventName.USER_JWT_GENERATED, payload)
    return payload


def revoked(hub: Hub, session: Session, command: RevokeTokens, decision: Decision) -> dict[str, Any]:
    affected = [each for each in hub.sessions if each.context and each.claims.sub == command.user_id]
    for each in affected:
        hub.gate.watch(each)
    return {"connections": sum(each.closed for each in affected)}


def ntfy_prefs(hub: Hub, session: Session, command: Command, decision: Decision) -> None:
    saved: NtfyPrefsSaved | NtfyPrefs = decision.value or NtfyPrefs()
    prefs = {field: getattr(saved, field) for field in NtfyPrefs.__struct_fields__}
    session.emit(EventName.NTFY_PREFS, {**prefs, "servers": hub.settings.ntfy_servers})


def ntfy_prefs_saved(hub: Hub, session: Session, command: NtfyPrefs, decision: Decision) -> None:
    session.emit(EventName.NTFY_PREFS_SAVED, {"success": True})
