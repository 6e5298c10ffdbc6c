"""`meadows backup`."""

from pathlib import Path
from typing import Annotated

import typer

from meadows.cli.options import DEFAULT_DIRECTORY, Directory
from meadows.protocol import Refusal
from meadows.protocol.text import counted, printable


def backup(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An empty folder, or an earlier backup.")],
    messages_dir: Directory = DEFAULT_DIRECTORY,
) -> None:
    """Copy what is new in the logs to a backup. The hub may be running.

    Example: meadows backup /mnt/backups/meadows
    """
    from meadows.audit import logs
    from meadows.audit.backup import back_up

    try:
        report = back_up(logs.open_directory(messages_dir), folder)
    except OSError as failure:
        raise Refusal("backup_failed", f"{failure}. Check permissions and free space, and run it again.") from None
    for warning in report.warnings:
        typer.echo(printable(f"meadows: {warning}"), err=True)
    written = f"{counted(report.written_bytes, 'byte')} written"
    typer.echo(printable(f"{counted(report.logs, 'log')} up to date in {folder}, {written}. The key is not included."))
    raise typer.Exit(1 if report.warnings else 0)
