"""The `meadows` command. Each subcommand imports its machinery when it runs, to keep start-up quick."""

import io
import sys
from typing import Annotated

import typer

from meadows.cli import asking, backup, bot, cluster, hook, log, mcp, serve, shell, token, tui
from meadows.protocol import Refusal
from meadows.protocol.program import PROGRAM

app = typer.Typer(
    help="MEADOWS: a chat hub where people and bots are peers.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"meadows {version('meadows-hub')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


app.command()(serve.serve)
app.command()(token.token)
app.command()(backup.backup)
app.command()(mcp.mcp)
for commands in (bot, shell, asking, hook, log, tui, cluster):
    commands.register(app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # What its encoding lacks is spelled out.
    try:
        app(prog_name=PROGRAM)
    except Refusal as refusal:
        sys.exit(f"meadows: {refusal.error}")
