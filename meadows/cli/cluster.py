"""`meadows cluster`."""

from typing import Annotated

import typer

from meadows.cli.options import DEFAULT_DIRECTORY, Directory
from meadows.protocol import Refusal
from meadows.protocol.text import counted


def import_logs(
    database_url: Annotated[str, typer.Option(envvar="MEADOWS_DATABASE_URL", help="An empty database.")],
    messages_dir: Directory = DEFAULT_DIRECTORY,
) -> None:
    """Copy a stopped hub's logs into an empty database, so that hubs can share them.

    The hub's key, which MEADOWS_JWT_SECRET names or else shared_keys/jwt.key holds, becomes the cluster's.

    Example: MEADOWS_DATABASE_URL=postgresql://meadows@db/meadows meadows cluster import
    """
    import asyncio
    import os

    from meadows.audit.logs import open_directory
    from meadows.events.loading import Damaged
    from meadows.events.migrating import NewerFormat
    from meadows.protocol.keys import load_key
    from meadows.server.cluster import require_driver

    require_driver()
    from meadows.server.cluster import importing

    key = load_key(os.environ.get("MEADOWS_JWT_SECRET") or None)
    try:
        size = asyncio.run(importing.import_logs(open_directory(messages_dir), database_url, key))
    except (Damaged, NewerFormat) as problem:
        raise Refusal("unreadable_log", str(problem)) from None
    except OSError as failure:
        raise Refusal("import_failed", f"Nothing was imported, since {failure.strerror}. Run it again.") from None
    typer.echo(f"Imported {counted(size, 'byte')}. Start each hub with this MEADOWS_DATABASE_URL and the same key.")
