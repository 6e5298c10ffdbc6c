"""Handing out tokens and taking them back."""

import re

from meadows.events.records import Invited, TokensRevoked
from meadows.handlers.context import Context, Decision
from meadows.protocol import JWTClaims, JWTRole, Refusal, build_claims
from meadows.protocol.claims import DEFAULT_EXPIRY, PERMISSIONS, expiry_seconds
from meadows.protocol.commands import InviteBot, InviteUser, RevokeTokens
from meadows.protocol.refusal import shown


def invite(command: InviteUser | InviteBot, context: Context) -> Decision[JWTClaims]:
    """The value is the claims to sign."""
    history, state, inviter = context.history, context.history.state, context.sender.sub
    is_user = isinstance(command, InviteUser)
    role = JWTRole.USER if is_user else JWTRole.BOT
    name = command.username if isinstance(command, InviteUser) else command.bot_name
    context.require(f"{role}-invite", f"Inviting a {role}")
    permissions = [each for each in PERMISSIONS if each in (command.permissions or ())]
    for permission in permissions:
        context.require(permission, f"Granting {permission}")
    lifetime = expiry_seconds(DEFAULT_EXPIRY[role] if command.expiry in (None, "") else command.expiry or 0)
    claims = build_claims(name=name.strip(), role=role, permissions=permissions, expires_in_seconds=lifetime)

    first_inviter = history.value(state.invites, claims.sub)
    # A revoked identity comes back only through a moderator, whoever invited it first.
    contested = history.value(state.revocations, claims.sub) or (
        first_inviter != inviter if first_inviter else state.has_seen(claims.sub)
    )
    if contested and not context.may("moderate"):
        raise Refusal("name_taken", f"The name {shown(claims.name)} is in use. Choose another, or ask a moderator.")
    record = Invited(
        timestamp=context.clock.now(),
        user_id=claims.sub,
        invited_by=inviter,
        permissions=permissions,
        lifetime_seconds=lifetime,
    )
    return context.to_register(claims, state.invites, record)


def revoke_tokens(command: RevokeTokens, context: Context) -> Decision[None]:
    context.require("moderate", "Revoking tokens")
    if not re.match(r"(user|bot)-.", command.user_id):
        raise Refusal("invalid_name", f"{shown(command.user_id)} is not an identity. Write user-NAME or bot-NAME.")
    state = context.history.state
    record = TokensRevoked(
        timestamp=context.clock.now(),
        user_id=command.user_id,
        revoked_by=context.sender.sub,
        issued_until=context.clock.seconds(),
    )
    return context.to_register(None, state.revocations, record, ack={"known": state.has_seen(command.user_id)})
