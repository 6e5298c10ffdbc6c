"""Hooks: secret addresses that can post to one group and do nothing else."""

import hashlib
import hmac
import re
import secrets
from typing import Any

from meadows.events.records import GroupCreated, HookCreated, HookDeleted
from meadows.handlers.context import Context, Decision
from meadows.handlers.messages import new_message
from meadows.protocol import JWTClaims, JWTRole, Label, MessageType, Refusal, limits
from meadows.protocol.commands import Command, CreateHook, Named
from meadows.protocol.refusal import shown

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}")


class Delivery(Command, kw_only=True):
    """A post to a hook, as the HTTP side has read it. No client can send one."""

    secret_hash: str
    content: str
    id: str | None
    label_metadata: dict[str, Any]
    metadata: dict[str, Any]


def hash_of(secret: str) -> str:
    """The secret is long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def signing_secret(secret: str, salt: str) -> str:
    """It takes both the address and the log to work this out, and neither holds it."""
    return hmac.new(salt.encode(), secret.encode(), "sha256").hexdigest()


def claims_of(name: str) -> JWTClaims:
    """No invite and no `meadows token` gives a name with a colon, so hooks and bots cannot pass for each other."""
    return JWTClaims(sub=f"bot-hook:{name}", role=JWTRole.BOT, exp=0, bot_name=f"hook:{name}")


def unknown_hook() -> Refusal:
    return Refusal("unknown_hook", "No hook has this address, or it has stopped. Ask for a new one.")


def create_hook(command: CreateHook, context: Context) -> Decision[str]:
    """The value is the hook's path."""
    context.require("bot-invite", "Making a hook")
    register, maker = context.history.state.hooks, context.sender.sub
    if not _NAME.fullmatch(name := _normalised(command.name)):
        raise Refusal("invalid_name", f"{shown(command.name)} cannot name a hook. Use 1 to 32 of a-z, 0-9, _ and -.")
    stream, opening = context.opened_group(command.group_id)
    if opening.direct:
        raise Refusal("forbidden", "A direct conversation keeps its two members. For a hook, make a private group.")
    hooks = context.history.values(register).values()
    namesakes = [each for each in hooks if each.name == name]
    if any(_works(each, context) for each in namesakes):
        raise Refusal("name_taken", f"There is a hook called {name}. Choose another name, or delete that one.")
    is_bounded = not (context.may("moderate") or context.sender.unlimited)
    if len(hooks) >= limits.HOOKS or (
        is_bounded and sum(each.created_by == maker for each in hooks) >= limits.HOOKS_PER_MAKER
    ):
        raise Refusal(
            "too_many_hooks",
            f"One identity may have {limits.HOOKS_PER_MAKER} hooks, and a hub {limits.HOOKS:,}. Delete some.",
        )
    secret, revocations = secrets.token_hex(24), context.history.state.revocations.values
    hook = HookCreated(
        timestamp=context.clock.now(),
        name=name,
        group_id=opening.group_id,
        created_by=maker,
        secret_hash=hash_of(secret),
        signing_salt=secrets.token_hex(16) if command.signed else "",
        group_created_at=opening.timestamp,
        group_seq=stream.last_seq,
        revocations_seq=max(revocations[each].seq if each in revocations else 0 for each in _revocable(name, maker)),
    )
    ack = {"name": name, "path": f"/hooks/{secret}"}
    if command.signed:
        ack["signing_secret"] = signing_secret(secret, hook.signing_salt)
    return context.to_register(ack["path"], register, *(_deletion(each, context) for each in namesakes), hook, ack=ack)


def list_hooks(command: Command, context: Context) -> Decision[None]:
    entries = [
        {
            "name": each.name,
            "group_id": each.group_id,
            "created_by": each.created_by,
            "created_at": each.timestamp,
            "signed": bool(each.signing_salt),
            "stopped": not _works(each, context),
        }
        for each in sorted(_managed(context), key=lambda hook: hook.name)
    ]
    return Decision(None, ack={"hooks": entries})


def delete_hook(command: Named, context: Context) -> Decision[None]:
    name = _normalised(command.name)
    if not (deletions := [_deletion(each, context) for each in _managed(context) if each.name == name]):
        raise Refusal("unknown_hook", f"You have no hook called {shown(command.name)}. Pick one from the list.")
    return context.to_register(None, context.history.state.hooks, *deletions)


def deliver(command: Delivery, context: Context) -> Decision[None]:
    history = context.history
    if not (hook := history.value(history.state.hooks, command.secret_hash)):
        raise unknown_hook()
    if history.state.outage_of(hook.group_id):
        raise Refusal("group_damaged", "The hook's group is out of service. Send this again later.")
    if not _works(hook, context):
        raise unknown_hook()
    if command.id and (first := history.find(command.id)):
        return Decision(None, first.stream, ack={"id": first.id, "duplicate": True})
    content = command.content.lstrip()
    if content.startswith("@"):
        content = "\\" + content  # It reads the same, and is no command for a bot.
    message = new_message(context, MessageType.WEBHOOK, hook.group_id, content)
    message.id = command.id or message.id
    message.labels = (Label(message.user_id, hook.name, "1.0.0", command.label_metadata),)
    message.metadata = command.metadata
    return Decision(None, history.group(hook.group_id)[0], (message,))


def _works(hook: HookCreated, context: Context) -> bool:
    """A hook that has stopped never starts again, even if its group's id or its maker comes back."""
    history, state = context.history, context.history.state
    for identity in _revocable(hook.name, hook.created_by):
        if (revocation := history.value(state.revocations, identity)) and revocation.seq > hook.revocations_seq:
            return False
    if not (opening := _group_of(hook, context)):
        return state.outage_of(hook.group_id) is not None
    if not opening.private:
        return True
    group = state.groups.get(hook.group_id)
    has_rejoined = group is not None and group.joined_at(hook.created_by) > hook.group_seq
    return history.is_member(hook.group_id, hook.created_by) and not has_rejoined


def _group_of(hook: HookCreated, context: Context) -> GroupCreated | None:
    try:
        opening = context.history.group(hook.group_id)[1]
    except Refusal:
        return None
    return opening if opening.timestamp == hook.group_created_at else None


def _managed(context: Context) -> list[HookCreated]:
    """The sender's own, those of the groups that it made, and for a moderator those of any group that it can list."""
    history, sender, is_moderator = context.history, context.sender, context.may("moderate")

    def is_managed(hook: HookCreated) -> bool:
        if hook.created_by == sender.sub or (is_moderator and not sender.is_bot):
            return True
        opening = _group_of(hook, context)
        if opening is None or (opening.private and not history.is_member(hook.group_id, sender.sub)):
            return False
        return is_moderator or opening.created_by == sender.sub

    return list(filter(is_managed, history.values(history.state.hooks).values()))


def _deletion(hook: HookCreated, context: Context) -> HookDeleted:
    return HookDeleted(
        timestamp=context.clock.now(), name=hook.name, secret_hash=hook.secret_hash, deleted_by=context.sender.sub
    )


def _revocable(name: str, maker: str) -> tuple[str, str]:
    return maker, claims_of(name).sub


def _normalised(name: str) -> str:
    return name.strip().lower().replace(" ", "-")
