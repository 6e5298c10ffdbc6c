"""Which logs a directory holds, and whether this release can read them."""

from dataclasses import dataclass
from pathlib import Path

from meadows.events.layout import ARCHIVE_NAME, Layout
from meadows.events.loading import UTF_16_MARKS
from meadows.events.migrating import format_of
from meadows.events.records import FORMAT
from meadows.protocol.program import PROGRAM
from meadows.protocol.refusal import Refusal, shown

_OLD_ARCHIVES = "*.jsonl.deleted"


@dataclass(frozen=True, slots=True)
class LogFile:
    path: Path
    group_id: str = ""
    """Empty for a private stream."""
    archived_at: int = 0
    """For a deleted group, the last seq, which stands in the file's name."""

    @property
    def is_private(self) -> bool:
        return not self.group_id


def open_directory(root: Path) -> Layout:
    layout = Layout(root)
    if not (root.is_dir() and (group_logs(layout) or private_logs(layout))):
        raise Refusal(
            "no_logs",
            f"There are no logs in {root}. Name the server's folder of logs with --messages-dir or "
            "MEADOWS_MESSAGES_DIR.",
        )
    return layout


def group_logs(layout: Layout, group_id: str | None = None) -> list[LogFile]:
    """By group, each group's archives first and oldest first."""
    # Live logs are listed first, so that one which is archived meanwhile is not missed.
    live = [LogFile(path, path.stem) for path in layout.group_logs()]
    old = [LogFile(path, path.name.partition(".")[0]) for path in layout.root.glob(_OLD_ARCHIVES)]
    names = ((path, ARCHIVE_NAME.fullmatch(path.name)) for path in sorted(layout.archive.glob("*.jsonl")))
    archives = [LogFile(path, named[1], int(named[2])) for path, named in names if named]
    logs = [*old, *sorted(archives, key=lambda log: log.archived_at), *live]
    return sorted((log for log in logs if group_id in (None, log.group_id)), key=lambda log: log.group_id)


def chosen_logs(layout: Layout, group_id: str | None) -> list[LogFile]:
    logs = group_logs(layout, group_id)
    if group_id is not None and not logs:
        raise Refusal(
            "unknown_group", f"{layout.root} has no log of a group {shown(group_id)}. `{PROGRAM} log stats` lists them."
        )
    return logs


def private_logs(layout: Layout) -> list[LogFile]:
    return [LogFile(path) for path in layout.private_logs()]


def format_problem(log: LogFile) -> str | None:
    """Why the file is not for this release to read, as the rest of a sentence that begins with its name."""
    with log.path.open("rb") as file:
        if file.read(2) in UTF_16_MARKS:
            return "is saved as UTF-16. Save it again as UTF-8."
    version = 0 if log.path.match(_OLD_ARCHIVES) else format_of(log.path)
    if version is not None and version > FORMAT:
        return f"has log format {version}, and this release reads up to {FORMAT}. Upgrade meadows-hub."
    # Private streams and archives never had format 0, so in them a missing opening is damage.
    if version == 0 and not (log.is_private or log.archived_at):
        return (
            "has log format 0 (from MEADOWS 0.1.0, or written by hand). "
            f"Start `{PROGRAM} serve` on the directory once: it converts the log and keeps the original."
        )
    return None
