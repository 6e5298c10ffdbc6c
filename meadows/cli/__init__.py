"""The `meadows` command. Each subcommand imports its machinery when it runs, to keep start-up quick."""

import sys

import typer

from meadows.cli import backup, bot, log, serve, shell, token, tui
from meadows.protocol import Refusal

app = typer.Typer(
    help="MEADOWS: a chat hub where people and bots are peers.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(serve.serve)
app.command()(token.token)
app.command()(backup.backup)
for commands in (bot, shell, log, tui):
    commands.register(app)


def main() -> None:
    try:
        app(prog_name="meadows")
    except Refusal as refusal:
        sys.exit(f"meadows: {refusal.error}")
