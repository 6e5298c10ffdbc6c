"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DIRECTORY = Path("messages")

Directory = Annotated[Path, typer.Option("--messages-dir", envvar="MEADOWS_MESSAGES_DIR", help="Folder of the logs.")]
Url = Annotated[str | None, typer.Option(help="The hub.  [default: MEADOWS_SERVER_URL, or this machine's]")]
Group = Annotated[str, typer.Option("--group", "-g", help="The group to use.")]
Expiry = Annotated[str | None, typer.Option(help="3h, 30d, 1w, 1m, 1y or seconds.  [default: 30d; 1y for a bot]")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")]
