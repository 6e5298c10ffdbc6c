"""`meadows token`."""

from typing import Annotated

import typer
from msgspec.structs import replace

from meadows.cli.options import Expiry
from meadows.protocol import JWTRole, Refusal, build_claims
from meadows.protocol.claims import DEFAULT_EXPIRY, PERMISSIONS, expiry_seconds
from meadows.protocol.refusal import shown


def token(
    name: Annotated[str, typer.Argument(help="The user's or bot's name.")],
    bot: Annotated[bool, typer.Option("--bot", help="Make a bot's token.")] = False,
    permission: Annotated[
        list[str] | None,
        typer.Option("--permission", "-p", help=f"Repeatable: {', '.join(PERMISSIONS)}, or all."),
    ] = None,
    expiry: Expiry = None,
    invited: Annotated[
        bool,
        typer.Option("--invited", help="For an identity that an invite made. The hub refuses it otherwise."),
    ] = False,
    rate: Annotated[bool, typer.Option("--rate", help="Lift the rate limits and the write allowance.")] = False,
    jwt_secret: Annotated[
        str | None,
        typer.Option(envvar="MEADOWS_JWT_SECRET", help="The server's key file, or the key itself."),
    ] = None,
) -> None:
    """Print a token, and nothing else. Run it in the server's folder.

    Example: export MEADOWS_JWT_TOKEN=$(meadows token greeter --bot)
    """
    from meadows.protocol.keys import DEFAULT_KEY_FILE, load_key
    from meadows.protocol.tokens import sign

    wanted = [each.strip() for listed in permission or () for each in listed.split(",")]
    for each in wanted:
        if each not in (*PERMISSIONS, "all"):
            raise Refusal("unknown_permission", f"{shown(each)} is not one of: {', '.join(PERMISSIONS)}, all.")
    role = JWTRole.BOT if bot else JWTRole.USER
    claims = build_claims(
        name=name,
        role=role,
        permissions=PERMISSIONS if "all" in wanted else wanted,
        expires_in_seconds=expiry_seconds(expiry or DEFAULT_EXPIRY[role]),
    )
    if jwt_secret is None and not DEFAULT_KEY_FILE.exists():
        typer.echo(
            f"Making a new key in {DEFAULT_KEY_FILE}. Only a hub started in this folder takes the token.", err=True
        )
    print(sign(replace(claims, invited=invited, unlimited=rate), load_key(jwt_secret, create=True)))
