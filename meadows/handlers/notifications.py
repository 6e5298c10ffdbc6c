"""A user's ntfy preferences."""

import re

from meadows.events.records import NtfyPrefsSaved
from meadows.handlers.context import Context, Decision
from meadows.protocol import Refusal
from meadows.protocol.commands import NtfyPrefs
from meadows.protocol.refusal import shown


def save_prefs(command: NtfyPrefs, context: Context) -> Decision[None]:
    allowed = list(context.live.ntfy_servers)
    server_url = command.server_url.strip().rstrip("/") or (allowed[0] if allowed else "")
    topic, auth_token = command.topic.strip(), command.auth_token.strip()
    if command.enabled and server_url not in allowed:
        raise Refusal(
            "ntfy_server_not_listed",
            f"This hub does not post to {shown(server_url)}. Use one of: {', '.join(allowed) or '(none)'}; "
            "the operator can add more to MEADOWS_NTFY_SERVERS.",
        )
    if (command.enabled or topic) and not re.fullmatch(r"[-_A-Za-z0-9]{1,64}", topic):
        raise Refusal("invalid_payload", "An ntfy topic is 1 to 64 letters, digits, '-' or '_'. Correct it.")
    if not re.fullmatch(r"[!-~]*", auth_token):
        raise Refusal("invalid_payload", "An ntfy token has no spaces or special letters. Paste it again.")
    if command.enabled:
        context.live.check_push_refusals(context.sender.sub)
    record = NtfyPrefsSaved(
        timestamp=context.clock.now(),
        user_id=context.sender.sub,
        enabled=command.enabled,
        server_url=server_url,
        topic=topic,
        auth_token=auth_token,
    )
    return context.to_register(None, context.history.state.notifications, record)
