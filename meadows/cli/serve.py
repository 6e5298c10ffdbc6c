"""`meadows serve`."""

import errno
from pathlib import Path
from typing import Annotated, Any

import typer

from meadows.protocol import Refusal


def _flag(help_text: str, default: object) -> Any:
    return typer.Option(help=f"{help_text}  [default: {default}]", show_default=False)


def serve(
    host: Annotated[str | None, _flag("Address to listen on; 0.0.0.0 for all.", "127.0.0.1")] = None,
    port: Annotated[int | None, _flag("Port to listen on; 0 for any free one.", 8080)] = None,
    messages_dir: Annotated[Path | None, _flag("Folder of the logs.", "./messages")] = None,
    jwt_secret: Annotated[str | None, _flag("Key file, or the key itself.", "./shared_keys/jwt.key")] = None,
    cors_origins: Annotated[str | None, _flag("Origins of other pages, comma-separated.", "*")] = None,
    bot_rate_limit: Annotated[int | None, _flag("Messages a minute per bot; 0 for no limit.", 30)] = None,
    rpc_rate_limit: Annotated[int | None, _flag("RPC requests a minute per bot; 0 for no limit.", 6000)] = None,
    ntfy_servers: Annotated[str | None, _flag("ntfy servers that may be posted to.", "https://ntfy.sh")] = None,
    public_url: Annotated[str | None, _flag("The address that links to the page use.", "this machine's")] = None,
    auth_timeout: Annotated[float | None, _flag("Seconds a connection has to authenticate.", 15)] = None,
    demo: Annotated[bool, typer.Option("--demo", envvar="MEADOWS_DEMO", help="Also run the example bots.")] = False,
) -> None:
    """Run the hub. Each option is also a variable: --port is MEADOWS_PORT.

    Example: meadows serve --port 9000
    """
    flags = {name: value for name, value in locals().items() if value is not None and name != "demo"}

    from pydantic import ValidationError

    from meadows.cli import welcome
    from meadows.events.loading import Damaged
    from meadows.events.migrating import NewerFormat
    from meadows.server.process import run
    from meadows.server.settings import Settings

    try:
        settings = Settings(**flags)
    except ValidationError as problem:
        faults = (f"MEADOWS_{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in problem.errors())
        raise Refusal("invalid_setting", " ".join(faults)) from None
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
            raise Refusal("port_in_use", f"Port {settings.port} is in use. Choose another with --port.") from None
        raise Refusal("cannot_start", f"{problem}. Check --host, and that --messages-dir is writable.") from None
