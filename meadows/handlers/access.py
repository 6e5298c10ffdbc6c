"""Handing out tokens and taking them back.

An invite always makes a new identity. A new link for one that exists is a separate act, so that nobody is given
another's account by accident.
"""

import re

from msgspec.structs import replace

from meadows.events.records import Invited, TokensRevoked
from meadows.handlers.context import Context, Decision
from meadows.handlers.handles import Handles, display_name, stem_of
from meadows.protocol import JWTClaims, JWTRole, Refusal, build_claims
from meadows.protocol.claims import DEFAULT_EXPIRY, PERMISSIONS, expiry_seconds, name_in
from meadows.protocol.commands import Invite, InviteBot, InviteUser, RenewInvite, RevokeTokens
from meadows.protocol.refusal import shown


def invite_user(command: InviteUser, context: Context) -> Decision[JWTClaims]:
    """The value is the claims to sign."""
    context.require("user-invite", "Inviting a user")
    name, handles = display_name(command.username), _handles(context)
    choose = handles.first_free if context.may("moderate") else handles.unforeseeable
    claims = build_claims(name=choose(stem_of(name)), role=JWTRole.USER)
    return _issue(replace(claims, username=name), command, context)


def invite_bot(command: InviteBot, context: Context) -> Decision[JWTClaims]:
    context.require("bot-invite", "Inviting a bot")
    name, handles = build_claims(name=command.bot_name.strip(), role=JWTRole.BOT).name, _handles(context)
    if handles.is_taken(name):
        raise Refusal(
            "name_taken",
            f"The name {shown(name)}, or one like it, is in use. Choose another, or make a new token for that bot.",
        )
    handle = name if context.may("moderate") else handles.unforeseeable(name[:48])
    return _issue(build_claims(name=handle, role=JWTRole.BOT), command, context)


def renew_invite(command: RenewInvite, context: Context) -> Decision[JWTClaims]:
    history, state, user_id = context.history, context.history.state, command.user_id
    role = JWTRole(user_id.partition("-")[0])
    context.require(f"{role}-invite", f"Making a new token for a {role}")
    context.check_known(user_id)
    invite = history.value(state.invites, user_id)
    # Once a person has come in, a new link would let the inviter read as them.
    is_own = invite and invite.invited_by == context.sender.sub and (role is JWTRole.BOT or not state.has_seen(user_id))
    if not is_own or history.value(state.revocations, user_id) is not None:
        context.require("moderate", "Making a new token for this identity")
    name = (invite and invite.name) or state.name_of(user_id)
    is_bot = role is JWTRole.BOT
    claims = JWTClaims(
        sub=user_id, role=role, exp=0, username=None if is_bot else name, bot_name=name_in(user_id) if is_bot else None
    )
    if command.permissions is None and invite:
        command = replace(command, permissions=[each for each in invite.permissions if context.may(each)])
    return _issue(claims, command, context, is_new=False)


def revoke_tokens(command: RevokeTokens, context: Context) -> Decision[list[str]]:
    """The value is the identities that were revoked."""
    context.require("moderate", "Revoking tokens")
    if not re.match(r"(user|bot)-.", command.user_id):
        raise Refusal("invalid_name", f"{shown(command.user_id)} is not an identity. Write user-NAME or bot-NAME.")
    state = context.history.state
    guests: dict[str, list[str]] = {}
    for guest, invite in context.history.values(state.invites).items():
        if (command.with_invited or invite.limited) and guest != context.sender.sub:
            guests.setdefault(invite.invited_by, []).append(guest)
    revoked = [command.user_id]
    for user_id in revoked:
        revoked += [each for each in guests.pop(user_id, ()) if each != command.user_id]
    records = [
        TokensRevoked(
            timestamp=context.clock.now(),
            user_id=user_id,
            revoked_by=context.sender.sub,
            issued_until=context.clock.seconds(),
            also_issued_at=context.live.tokens_dated_ahead(user_id),
        )
        for user_id in revoked
    ]
    ack = {"known": state.knows(command.user_id), "revoked": revoked}
    return context.to_register(revoked, state.revocations, *records, ack=ack)


def _handles(context: Context) -> Handles:
    state = context.history.state
    return Handles({*state.seen, *context.history.values(state.invites), *state.revocations.values})


def _issue(claims: JWTClaims, command: Invite, context: Context, *, is_new: bool = True) -> Decision[JWTClaims]:
    state, inviter, now = context.history.state, context.sender, context.clock.seconds()
    if context.history.value(state.revocations, inviter.sub) != state.revocations.values.get(inviter.sub):
        raise Refusal("forbidden", "Your token is being revoked. Ask a moderator for a new one.")
    permissions = [each for each in PERMISSIONS if each in (command.permissions or ())]
    for permission in permissions:
        context.require(permission, f"Granting {permission}")
    lifetime = expiry_seconds(DEFAULT_EXPIRY[claims.role] if command.expiry in (None, "") else command.expiry or 0)
    if limited := not context.may("moderate"):
        lifetime = min(lifetime, inviter.exp - now)
    record = Invited(
        timestamp=context.clock.now(),
        user_id=claims.sub,
        invited_by=inviter.sub,
        permissions=permissions,
        lifetime_seconds=lifetime,
        name=claims.name if is_new else "",
        limited=limited,
    )
    claims = replace(claims, iat=now, exp=now + lifetime, permissions=tuple(permissions), invited=True)
    return context.to_register(claims, state.invites, record)
