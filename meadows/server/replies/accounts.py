"""Signing in, invites, revocation and notification preferences."""

from collections.abc import Sequence

from meadows.protocol import EventName, JWTClaims, Refusal
from meadows.protocol.claims import PERMISSIONS
from meadows.protocol.commands import Authenticate, Command, FetchHistory, Invite, NtfyPrefs, RevokeTokens
from meadows.protocol.names import GENERAL
from meadows.protocol.positions import Position
from meadows.routing.router import Router
from meadows.server.gate import Gate
from meadows.server.replies.groups import show_room
from meadows.server.replies.outcome import Ack, Later
from meadows.server.session import Session


class AccountReplies:
    def __init__(self, router: Router, gate: Gate, ntfy_servers: Sequence[str]) -> None:
        self._router = router
        self._gate = gate
        self._ntfy_servers = ntfy_servers

    def welcome(self, session: Session, command: Authenticate, _: None) -> Ack | Later:
        rooms, claims = self._router.rooms, session.claims
        rooms.arrive(session)
        last_seqs = {room.id: room.group.last_seq for room in rooms.of(claims.sub)}
        groups, bots = rooms.listing(), self._router.bots.listing()
        permissions = {
            "permissions": [each for each in claims.permissions if each in PERMISSIONS],
            "available_permissions": PERMISSIONS,
        }
        if claims.is_bot:
            session.emit(EventName.BOT_AUTHENTICATED, {"bot_name": claims.name, "groups": list(last_seqs)})
        else:
            about = {"user_id": claims.sub, "username": claims.name, "memberships": list(last_seqs)}
            session.emit(EventName.AUTHENTICATED, {**about, "groups": groups, "bots": bots, **permissions})
        session.emit(EventName.GROUP_LIST, {"groups": groups})
        session.emit(EventName.BOT_LIST, {"bots": bots})
        session.emit(EventName.MY_PERMISSIONS, permissions)
        believed = {each: Position(seq, command.as_of) for each, seq in command.positions.items() if each in last_seqs}
        ack = {
            "user_id": claims.sub,
            "last_seqs": last_seqs,
            "timestamp": session.reader.timestamp(last_seqs),
            "rewound_to": session.reader.rewound(believed),
        }
        try:
            general = rooms[session.reader.group(GENERAL).id]
        except Refusal as refusal:
            session.report(refusal)
            return ack
        rooms.listen(general, session)
        return show_room(session, general, FetchHistory(), ack)

    def invited(self, session: Session, command: Invite, claims: JWTClaims) -> Ack:
        payload = {"token": self._gate.sign(claims), "bot_name" if claims.is_bot else "username": claims.name}
        session.emit(EventName.BOT_JWT_GENERATED if claims.is_bot else EventName.USER_JWT_GENERATED, payload)
        return payload

    def revoked(self, session: Session, command: RevokeTokens, _: None) -> Ack:
        return {"connections": self._gate.turn_out_revoked(command.user_id)}

    def ntfy_prefs(self, session: Session, command: Command, _: None) -> None:
        saved = session.reader.ntfy_prefs() or NtfyPrefs()
        prefs = {field: getattr(saved, field) for field in NtfyPrefs.__struct_fields__}
        session.emit(EventName.NTFY_PREFS, {**prefs, "servers": self._ntfy_servers})

    def ntfy_prefs_saved(self, session: Session, command: NtfyPrefs, _: None) -> None:
        session.emit(EventName.NTFY_PREFS_SAVED, {"success": True})
