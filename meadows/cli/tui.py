"""`meadows tui`."""

import getpass
import sys
from typing import Annotated

import typer

from meadows.cli.options import Url
from meadows.protocol import JWTRole, Refusal
from meadows.protocol.claims import DEFAULT_EXPIRY, expiry_seconds
from meadows.protocol.names import GENERAL
from meadows.protocol.program import PROGRAM


def tui(
    group: Annotated[str, typer.Argument(help="The group to open.")] = GENERAL,
    url: Url = None,
    name: Annotated[str | None, typer.Option(help="In the hub's folder: who to be.  [default: your login]")] = None,
) -> None:
    """Chat in the terminal. In the hub's folder it needs no token; elsewhere it takes MEADOWS_JWT_TOKEN, or asks.

    Example: meadows tui --name ada
    """
    from meadows.client import credentials
    from meadows.protocol.text import printable

    url = credentials.hub_url(url)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refusal("no_terminal", f"`{PROGRAM} tui` needs a terminal. In a script, use `{PROGRAM} send`.")
    token = _token(url, name)

    from meadows.tui.app import ChatApp

    app = ChatApp(url, token, group)
    refusal = app.run()
    for text in (each.text for each in app.drafting.unconfirmed):
        print("The hub did not confirm this message:", *map(printable, text.split("\n")), sep="\n  ", file=sys.stderr)
    if refusal:
        raise Refusal(refusal.code, printable(refusal.error))
    raise typer.Exit(app.return_code or 0)


def _token(url: str, name: str | None) -> str:
    from meadows.client import credentials

    if not name and (given := credentials.given_token(None)):
        return given
    lifetime = expiry_seconds(DEFAULT_EXPIRY[JWTRole.USER])
    if minted := credentials.mint(url, name or getpass.getuser(), JWTRole.USER, lifetime):
        return minted
    if name:
        raise Refusal(
            "no_key", "--name needs the hub's key. Work in the hub's folder, or leave it out and use a token."
        )
    return str(typer.prompt("Paste your token (it is not shown)", hide_input=True)).strip()
