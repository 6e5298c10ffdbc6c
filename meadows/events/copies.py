"""Recognising a log that copying has put where it does not belong. The hub and `meadows log verify` both ask."""

from pathlib import Path

from meadows.events.layout import Layout
from meadows.events.loading import first_line
from meadows.events.records import GroupCreated, decode


def misnamed(path: Path, created: GroupCreated) -> str | None:
    """What is wrong, as the rest of a sentence that begins with the file's name."""
    if created.group_id == path.name.partition(".")[0]:
        return None
    return (
        f"is the log of the group {created.group_id!r}, under another name. Move it out of the folder if it is a "
        "copy, or else give it its name back."
    )


def deleted_twin(layout: Layout, path: Path) -> Path | None:
    """The archive of which this log is an earlier copy, as copying a folder over an older copy leaves behind."""
    for archive in layout.archives(path.stem):
        if (
            path.stat().st_size <= archive.stat().st_size
            and (opened := opening_of(path))
            and opened == opening_of(archive)
        ):
            return archive
    return None


def opening_of(path: Path) -> tuple[int, str] | None:
    try:
        opening = decode(first_line(path))
    except ValueError:
        return None
    return opening.seq, opening.timestamp
