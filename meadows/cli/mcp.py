"""`meadows mcp`."""

from contextlib import suppress
from typing import Annotated

import typer

from meadows.cli.options import Url
from meadows.protocol import Refusal
from meadows.protocol.program import PROGRAM


def mcp(
    url: Url = None,
    timeout: Annotated[float, typer.Option(min=0.01, max=3600, help="Seconds that a tool may take.")] = 60,
) -> None:
    """Serve the hub to an agent, by the Model Context Protocol on stdin and stdout, as MEADOWS_JWT_TOKEN.

    The agent's program starts this command. It can then search, read, post, trace and call the bots' services.
    """
    import asyncio

    from meadows.client import credentials
    from meadows.protocol.extras import require_extra

    require_extra("mcp", "mcp", f"`{PROGRAM} mcp`")
    # The hub's key is never used, even if it is at hand: someone must choose who the agent is.
    if not (token := credentials.given_token(None)):
        raise Refusal("no_token", f"Set MEADOWS_JWT_TOKEN to the agent's own token: `{PROGRAM} token agent --bot`.")

    from meadows.mcp.server import serve

    with suppress(KeyboardInterrupt):
        asyncio.run(serve(credentials.hub_url(url), token, timeout))
