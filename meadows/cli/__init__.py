"""The `meadows` command. Each subcommand imports its machinery when it runs, to keep start-up quick."""

import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from meadows.cli import asking, backup, bot, cluster, hook, log, mcp, queries, serve, shell, token, tui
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


def _group(name: str, purpose: str) -> typer.Typer:
    app.add_typer(group := typer.Typer(help=purpose, no_args_is_help=True), name=name)
    return group


command: Callable[..., None]
for command in (serve.serve, token.token, backup.backup, mcp.mcp, shell.send):
    app.command()(command)
app.command(context_settings={"ignore_unknown_options": True})(shell.call)  # Its text may begin with a dash, as in -2.
for command in (shell.invite, shell.people, shell.revoke, asking.answers, tui.tui):
    app.command()(command)
app.command(cls=queries.SearchCommand)(asking.search)

bots = _group("bot", "Write and run bots.")
bots.command()(bot.new)
bots.command()(bot.run)

hooks = _group("hook", "Give other programs an address that posts to one group.")
hooks.command()(hook.create)
hooks.command("list")(hook.list_hooks)
hooks.command()(hook.delete)

logs = _group("log", "Read, check and mend the log files. Needs no server.")
for command in (log.show, log.search, log.trace, log.stats, log.verify, log.repair, log.erase):
    logs.command(cls=queries.SearchCommand if command is log.search else None)(command)

_group("cluster", "Several hubs on one PostgreSQL database.").command("import")(cluster.import_logs)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # What its encoding lacks is spelled out.
    try:
        app(prog_name=PROGRAM)
    except Refusal as refusal:
        sys.exit(f"meadows: {refusal.error}")
