"""CSV and its relatives.

The first rows show the separator, the header and the decimal mark. In a small file they are all the rows.
A large file's rows go to pandas, whose fixed cost would outweigh a small search.
"""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from .comments import without_comments
from .layout import GLANCE, Record, check_width, find_layout, from_records
from .numerals import decimal_mark
from .options import Reading
from .raw import RawTable, Text

SEPARATORS = "\t;,|"
SMALL_FILE = 1 << 17  # characters


def read_delimited(
    opened: Callable[[], TextIO], reading: Reading, path: Path | None = None, is_dat: bool = False
) -> RawTable:
    """Read the text that each call of `opened` gives from its start. `path` holds it, uncompressed."""
    glance = 2 * GLANCE + (reading.header or 0)
    with opened() as file:
        lines = file.readlines(SMALL_FILE)
        lines += islice(file, max(0, glance - len(lines)))
        small, newlines = not file.read(1), file.newlines
    if not small:
        del lines[glance:]
    if any("\0" in line for line in lines[:GLANCE]):
        raise ValueError(
            "The file is not plain text. Save it as CSV, or pass encoding=, such as 'utf-16-le'."
        )
    separator = reading.separator or _separator(lines[(reading.header or 1) - 1 :][:GLANCE])
    records = list(_records(lines, separator, whole=small))
    if separator == " ":
        records = without_comments(records, reading.header, is_dat)
    layout = find_layout(records, reading.header)
    sample = [cells for _, cells in records[layout.start :]]
    decimal = reading.decimal or decimal_mark((cell for cells in sample for cell in cells), separator)
    if small:
        raw = from_records(records, layout)
    else:
        for record in records[layout.start :]:
            check_width(record, len(layout.names))
        from .large_files import LargeFile  # it needs pandas, which is slow to import

        first_line = records[layout.start][0]
        # pandas is fastest on a path, but counts lines its own way, so only an ordinary file goes by path.
        direct = path if first_line <= 2 and newlines in ("\n", "\r\n") else None
        rows = partial(_rows, opened, separator, first_line)
        large = LargeFile(opened, direct, rows, first_line, separator, decimal, layout, reading)
        try:
            raw = large.read(sample)
            commented = separator == " " and _has_hash(raw) and all(cells[0] != "#" for cells in sample)
        except ValueError:
            if not (commented := separator == " " and any(cells[0] == "#" for _, cells in rows())):
                raise
        if commented:  # pandas cannot tell comments from rows
            with opened() as file:
                records = without_comments(list(_records(file, separator)), reading.header, is_dat)
            raw = from_records(records, layout)
    if decimal == "," and reading.decimal is None:
        raw.notes.append("Took the commas in numbers for decimal marks.")
    raw.decimal = decimal
    return raw


def _has_hash(raw: RawTable) -> bool:
    first = raw.row_names() if raw.row_names else raw.column(0)
    return isinstance(first, Text) and "#" in first.labels


def _separator(lines: list[str]) -> str:
    """The separator that splits the most lines into equally many fields."""
    lines = [line for line in lines if not line.isspace()]
    if lines and (declared := lines[0].strip('\r\n"')).startswith("sep=") and len(declared) == 5:
        return declared[-1]
    text = "".join(lines)
    agreeing = {separator: _agreeing(lines, separator) for separator in SEPARATORS if separator in text}
    best = max(agreeing, key=agreeing.__getitem__, default=",")
    # Spaces also follow other separators, and stand between words in a single column with a one-word name.
    if agreeing.get(best, 0) == len(lines) or f"{best} " in lines[-1] or len(lines[0].split()) == 1:
        return best
    return " " if _agreeing(lines, " ") > agreeing.get(best, 0) else best


def _agreeing(lines: list[str], separator: str) -> int:
    """How many lines have the usual number of fields, if that is more than one."""
    try:
        width, count = Counter(map(len, _reader(lines, separator))).most_common(1)[0]
    except csv.Error:  # a field too long to be one
        return 0
    return count if width > 1 else 0


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _records(lines: Iterable[str], separator: str, whole: bool = True) -> Iterator[Record]:
    """The rows that are not empty. If the lines are not the `whole` file, the last may be cut: it is left."""
    if not whole:
        yield from list(_records(lines, separator))[:-1]
        return
    reader, line = _reader(lines, separator), 1
    for cells in reader:
        if reader.line_num > line and any(_swallows_rows(cell, separator, len(cells)) for cell in cells):
            raise ValueError(f"A quote opens on line {line} and runs on over whole rows. Close or remove it.")
        if "".join(cells).strip():
            yield line, cells
        line = reader.line_num + 1


def _swallows_rows(cell: str, separator: str, width: int) -> bool:
    return any(part.count(separator) == width - 1 for part in cell.splitlines()[1:])


def _rows(opened: Callable[[], TextIO], separator: str, first_line: int) -> Iterator[Record]:
    with opened() as file:
        yield from (record for record in _records(file, separator) if record[0] >= first_line)
