"""Printing rows of users' text: for a terminal, a pipe or a spreadsheet."""

import csv
import io
import sys
from collections.abc import Callable, Sequence

from meadows.protocol.text import printable


def csv_writer(heading: Sequence[str]) -> Callable[[Sequence[str]], None]:
    """Prints the heading, and returns a function that prints a row."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        sys.stdout.write("\ufeff")  # Without the mark, Excel guesses another encoding.
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL)

    def write(row: Sequence[str]) -> None:
        # A spreadsheet takes a cell that begins with anything but a letter for a formula, a number or a date.
        writer.writerow(cell if not cell or cell[0].isalpha() else f"'{cell}" for cell in map(printable, row))

    write(heading)
    return write


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]], *, as_csv: bool) -> None:
    """Columns under a heading for a terminal, and only the rows, with tabs, for a pipe."""
    if as_csv:
        write = csv_writer(heading)
        for cells in rows:
            write(cells)
        return
    table = [[printable(cell) for cell in row] for row in (heading, *rows)]
    if sys.stdout.isatty():
        from rich.cells import cell_len

        widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
        for row in table:
            padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
            print("  ".join(padded).rstrip())
    else:
        sys.stdout.writelines("\t".join(row) + "\n" for row in table[1:])
