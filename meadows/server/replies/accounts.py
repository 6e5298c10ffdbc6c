"""Signing in, invites and revocation."""

from collections.abc import Callable

from meadows.protocol import EventName, JWTClaims, Refusal
from meadows.protocol.claims import PERMISSIONS
from meadows.protocol.commands import Authenticate, CreateHook, FetchHistory, Invite, ListPeople, RevokeTokens
from meadows.protocol.names import GENERAL
from meadows.protocol.positions import Position
from meadows.reader.people import People
from meadows.routing.router import Router
from meadows.server.gate import Gate
from meadows.server.replies.groups import show_room
from meadows.server.replies.outcome import Ack, Outcome
from meadows.server.session import Session
from meadows.server.settings import Settings


class AccountReplies:
    def __init__(
        self, router: Router, gate: Gate, people: People, settings: Settings, greet: Callable[[Session], None]
    ) -> None:
        self._greet = greet
        self._router = router
        self._gate = gate
        self._people = people
        self._settings = settings

    def welcome(self, session: Session, command: Authenticate, _: None) -> Outcome:
        rooms, claims = self._router.rooms, session.claims
        rooms.arrive(session)
        last_seqs = {room.id: room.group.last_seq for room in rooms.of(claims.sub)}
        groups, bots = self._router.group_lists.of(claims), self._router.bots.listing()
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
        self._router.inboxes.remind(session)
        session.is_hidden = command.hidden
        self._greet(session)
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
        return show_room(session, general, FetchHistory(), ack, brief=True)

    def invited(self, session: Session, command: Invite, claims: JWTClaims) -> Ack:
        token, name = self._gate.sign(claims), {"bot_name" if claims.is_bot else "username": claims.name}
        payload = {"token": token, "user_id": claims.sub, **name, "expires_at": claims.exp}
        if self._settings.public_url and not claims.is_bot:
            payload["link"] = f"{self._settings.public_url.rstrip('/')}/#token={token}"
        session.emit(EventName.BOT_JWT_GENERATED if claims.is_bot else EventName.USER_JWT_GENERATED, payload)
        return payload

    def hook_made(self, session: Session, command: CreateHook, path: str) -> Ack:
        return {"url": self._settings.public_url.rstrip("/") + path} if self._settings.public_url else None

    def revoked(self, session: Session, command: RevokeTokens, user_ids: list[str]) -> Ack:
        elsewhere = sum(len(self._router.rooms.elsewhere.get(each, ())) for each in user_ids)
        return {"connections": self._gate.turn_out_revoked(user_ids) + elsewhere}

    def list_people(self, session: Session, command: ListPeople, _: None) -> Ack:
        people, has_more = self._people.listing(command.after, self._router.rooms.is_online)
        return {"people": people, "has_more": has_more}
