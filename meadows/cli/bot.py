"""`meadows bot new` and `meadows bot run`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from meadows.cli.options import Url
from meadows.protocol import Refusal
from meadows.protocol.program import PROGRAM
from meadows.protocol.refusal import shown


def new(name: Annotated[str, typer.Argument(help="What people will write after the @.")]) -> None:
    """Write a bot and its test in this folder.

    Example: meadows bot new hello
    """
    from meadows.cli.scaffold import write_bot

    name = name.removesuffix(".py")
    bot_file, test_file = write_bot(name, Path())
    print(f"Wrote {bot_file} and {test_file}. Run the bot:\n\n    {PROGRAM} bot run {bot_file}\n")
    print(f"Then write this in the chat:\n\n    @{name} greet Ada")


def run(
    file: Annotated[Path, typer.Argument(help="The bot's Python file.")],
    start: Annotated[
        str, typer.Option("--from", metavar="now|start", help="With start, its subscriptions read all history first.")
    ] = "now",
    once: Annotated[bool, typer.Option("--once", help="Stop as soon as history has been handled.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="After --from start, supersede its older versions' labels for good.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Read all history, write nothing, and say what would change.")
    ] = False,
    log: Annotated[Path | None, typer.Option(help="For --dry-run: a group's JSONL file, in place of a hub.")] = None,
    reload: Annotated[bool, typer.Option(help="Start again when a Python file beside it is saved.")] = True,
    url: Url = None,
) -> None:
    """Run a bot. In the hub's folder it needs no token; elsewhere, set MEADOWS_JWT_TOKEN.

    Example: meadows bot run hello_bot.py
    """
    if start not in ("now", "start"):
        raise Refusal("invalid_option", f"--from takes now or start, not {shown(start)}.")
    if not file.is_file():
        raise Refusal("no_file", f"There is no file {shown(str(file))}. `{PROGRAM} bot new NAME` writes one.")
    if replace and not (start == "start" or dry_run):
        raise Refusal("invalid_option", "--replace goes through all history. Add --from start, or first --dry-run.")
    if log and (url or not dry_run):
        raise Refusal("invalid_option", "--log is for a --dry-run with no hub. Add that, and leave out --url.")
    if log and not log.is_file():
        raise Refusal("no_file", f"There is no file {shown(str(log))}. A hub's logs are messages/GROUP.jsonl.")
    if url:
        os.environ["MEADOWS_SERVER_URL"] = url
    if replace or dry_run:  # These never reload, or a half-made edit would supersede labels.
        from meadows.cli.relabelling import relabel

        relabel(file, log, replace=replace, dry_run=dry_run, once=once or dry_run)
    elif reload and not once:
        from meadows.cli.reloading import run_and_reload

        run_and_reload(file, start)
    else:
        from meadows.bot.loading import run_file

        run_file(file, rewind=start == "start", once=once)
