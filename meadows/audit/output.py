"""Results go to standard output, and everything else to standard error."""

import io
import sys
from collections.abc import Iterable
from itertools import islice

from meadows.protocol.text import printable


class Output:
    def __init__(self, *, as_json: bool) -> None:
        self.warned: set[str] = set()
        if as_json and isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8 whatever the terminal can show
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")

    def write(self, lines: Iterable[str]) -> None:
        """Flushed before it returns, so that a closed pipe is met here and not at exit."""
        remaining = iter(lines)
        while batch := list(islice(remaining, 256)):
            sys.stdout.write("\n".join([*batch, ""]))
        sys.stdout.flush()

    def warn(self, problem: str) -> None:
        """Tells of something that was left out. A file may be read twice, so a repeat is not told."""
        if problem not in self.warned:
            self.warned.add(problem)
            self.say(f"meadows: {problem}")

    def say(self, remark: str) -> None:
        print(printable(remark), file=sys.stderr)

    @property
    def exit_code(self) -> int:
        return 1 if self.warned else 0
