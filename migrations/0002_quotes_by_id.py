"""Format 1 to 2. Every record of format 1 is valid in format 2, so only the number in each opening record changes.

That is what makes an older release refuse the log, where it would misread the records that follow. The one byte is
overwritten in place, so a kill leaves each file old or new. Archives are never appended to, and stay as they are.
"""

import re
from io import FileIO

from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.loading import Progress, first_line
from meadows.events.migrating import format_of

_NUMBER = re.compile(rb'(?<!\\)"format"\s*:\s*(1)')


def migrate(layout: Layout, disk: Disk, progress: Progress) -> None:
    for path in layout.group_logs() + layout.private_logs():
        if format_of(path) == 1 and (found := _NUMBER.search(opening := first_line(path))):
            with FileIO(path, "r+") as file:
                file.seek(file.read(len(opening) + 65_536).index(opening) + found.start(1))
                disk.write(file, b"2")
                disk.sync(file)
