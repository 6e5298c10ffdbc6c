"""`meadows serve`."""

import errno
import gc
from pathlib import Path
from typing import Annotated, Any

import typer

from meadows.protocol import Refusal
from meadows.protocol.program import how_to_set
from meadows.server.settings import Settings


def _setting(name: str, help_text: str, **bounds: Any) -> Any:
    return typer.Option(f"--{name}", envvar=f"MEADOWS_{name.upper().replace('-', '_')}", help=help_text, **bounds)


def serve(
    host: Annotated[str, _setting("host", "Address to listen on; 0.0.0.0 for all.")] = Settings.host,
    port: Annotated[int, _setting("port", "0 takes any free one.", min=0, max=65_535)] = Settings.port,
    messages_dir: Annotated[Path, _setting("messages-dir", "Folder of the logs.")] = Settings.messages_dir,
    jwt_secret: Annotated[
        str | None, _setting("jwt-secret", "Key file, or the key itself.  [default: shared_keys/jwt.key]")
    ] = None,
    database_url: Annotated[
        str | None, _setting("database-url", "A PostgreSQL address, which makes this hub one of several.")
    ] = None,
    cors_origins: Annotated[str, _setting("cors-origins", "Other sites that may connect, with commas.")] = str(
        Settings.cors_origins
    ),
    bot_rate_limit: Annotated[
        int, _setting("bot-rate-limit", "Messages a minute per bot; 0 for no limit.", min=0)
    ] = Settings.bot_rate_limit,
    rpc_rate_limit: Annotated[
        int, _setting("rpc-rate-limit", "RPC requests a minute per bot; 0 for no limit.", min=0)
    ] = Settings.rpc_rate_limit,
    write_rate_limit: Annotated[
        int, _setting("write-rate-limit", "Bytes a second that one identity may write; 0 for no limit.", min=0)
    ] = Settings.write_rate_limit,
    ntfy_servers: Annotated[str, _setting("ntfy-servers", "Where pushes may be posted, with commas.")] = str(
        Settings.ntfy_servers
    ),
    public_url: Annotated[str | None, _setting("public-url", "The address that links to the page use.")] = None,
    auth_timeout: Annotated[
        float, _setting("auth-timeout", "Seconds that a connection has to authenticate.", min=0.1, max=3_600)
    ] = Settings.auth_timeout,
    ping_interval: Annotated[
        float, _setting("ping-interval", "Seconds between heartbeats.", min=0.1, max=3_600)
    ] = Settings.ping_interval,
    ping_timeout: Annotated[
        float, _setting("ping-timeout", "Seconds that a client has to answer one.", min=0.1, max=3_600)
    ] = Settings.ping_timeout,
    demo: Annotated[bool, _setting("demo", "Also run the example bots.")] = False,
) -> None:
    """Run the hub.

    Example: meadows serve --demo --port 9000
    """
    settings = Settings(**{name: value for name, value in locals().items() if name != "demo"})
    gc.disable()  # Importing and folding make next to no garbage. `run` turns it on again.

    from meadows.cli import welcome
    from meadows.events.loading import Damaged
    from meadows.events.migrating import NewerFormat
    from meadows.server.process import run

    companions = [welcome.companion]
    if demo:
        from meadows.cli.demo import companion

        companions.append(companion)
    try:
        run(settings, *companions)
    except (Damaged, NewerFormat) as problem:
        raise Refusal("unreadable_log", str(problem)) from None
    except OSError as problem:
        if problem.errno == errno.EADDRINUSE:
            remedy = how_to_set("port", settings.port % 65_535 + 1)
            raise Refusal("port_in_use", f"Port {settings.port} is in use. For another, {remedy}") from None
        raise Refusal("cannot_start", f"{problem}. Check the host, and that the messages folder is writable.") from None
