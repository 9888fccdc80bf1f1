"""CSV and its relatives.

The first rows show the separator, the header and the decimal mark. In a small file they are all the rows.
A large file's rows go to pandas, whose fixed cost would outweigh a small search.
"""

import csv
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TextIO

from .layout import GLANCE, Layout, Record, check_width, file_table, find_layout, from_records
from .numerals import MARKERS, NUMERAL, decimal_mark
from .options import Reading
from .raw import Cells, RawTable, Text, is_blank, take

SEPARATORS = "\t;,|"
SMALL_FILE = 1 << 17  # characters


def read_delimited(opened: Callable[[], TextIO], reading: Reading) -> RawTable:
    """Read the text that each call of `opened` gives from its start."""
    with opened() as file:
        lines = file.readlines(SMALL_FILE)
        lines += islice(file, max(0, GLANCE + (reading.header or 0) - len(lines)))
        small = not file.read(1)
    if any("\0" in line for line in lines[:GLANCE]):
        raise ValueError(
            "The file is not plain text. Save it as CSV, or pass encoding=, such as 'utf-16-le'."
        )
    separator = reading.separator or _separator(lines[(reading.header or 1) - 1 :][:GLANCE])
    records = list(_records(lines, separator, whole=small))
    layout = find_layout(records, reading.header)
    sample = [cells for _, cells in records[layout.start :]]
    decimal = reading.decimal or decimal_mark((cell for cells in sample for cell in cells), separator)
    if small:
        raw = from_records(records, layout)
    else:
        for record in records[layout.start :]:
            check_width(record, len(layout.names))
        numeric = [
            at
            for at, cells in enumerate(zip(*sample, strict=True))
            if _is_plainly_numeric(cells, decimal, reading)
        ]
        raw = _LargeFile(opened, separator, layout, records[layout.start][0]).read(numeric, decimal, reading)
    raw.decimal = decimal
    return raw


def _separator(lines: list[str]) -> str:
    """The separator that splits the most lines into equally many fields."""
    lines = [line for line in lines if not line.isspace()]
    if lines and (declared := lines[0].strip('\r\n"')).startswith("sep=") and len(declared) == 5:
        return declared[-1]
    text, agreeing = "".join(lines), {}
    if "," in text and not any(mark in text for mark in "\t;| "):
        return ","
    for separator in SEPARATORS + " ":
        widths = (
            Counter(len(cells) for cells in _reader(lines, separator)) if separator in text else Counter()
        )
        for width, count in widths.most_common(1):
            # Words and spaces are also what a single column holds, but then its name tends to be one word.
            if width > 1 and not (separator == " " and widths[1] and len(lines[0].split()) == 1):
                agreeing[separator] = count
        if agreeing and separator == SEPARATORS[-1] and max(agreeing.values()) == len(lines):
            break
    return max(agreeing, key=agreeing.__getitem__, default=",")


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
        if "".join(cells).strip() and not (separator == " " and cells[0] == "#"):
            yield line, cells
        line = reader.line_num + 1


def _swallows_rows(cell: str, separator: str, width: int) -> bool:
    return any(part.count(separator) == width - 1 for part in cell.splitlines()[1:])


def _is_plainly_numeric(cells: tuple[str, ...], decimal: str | None, reading: Reading) -> bool:
    """Whether pandas may parse the column: it has many values, and no spelling that parsing would lose."""
    values = {cell.strip() for cell in cells} - MARKERS - {""}
    if 4 * len(values) < len(cells) or decimal is None or reading.thousands:
        return False
    # pandas keeps 17 digits, leading zeros among them.
    return all(
        NUMERAL.fullmatch(value)
        and not (value[0] == "0" and value[1:2].isdigit())
        and value[1:9].count("0") < 7
        for value in values
    )


class _LargeFile:
    """The rows of a text file from `first_line` on, as pandas reads them."""

    def __init__(self, opened: Callable[[], TextIO], separator: str, layout: Layout, first_line: int) -> None:
        self.opened, self.separator, self.layout, self.first_line = opened, separator, layout, first_line
        self.width = len(layout.names)

    def read(self, numeric: list[int], decimal: str | None, reading: Reading) -> RawTable:
        # One column stays text, where "" and "NA" differ, to tell an empty row from a row of missing values.
        witness = max(at for at, name in enumerate(self.layout.names) if name)
        types: dict[int, Any] = dict.fromkeys(set(range(self.width)) - set(numeric), "category")
        types.setdefault(witness, object)
        missing = ["", *(MARKERS if reading.na is None else ())]
        absent = {at: missing for at in numeric if at not in types}
        columns = self._columns(dtype=types, na_values=absent, decimal=decimal or ".")
        if misjudged := [at for at in absent if isinstance(columns[at], Text)]:
            columns |= self._columns(dtype=object, usecols=misjudged)
        filled = ~is_blank(columns[witness])
        if self._may_be_ragged(columns, len(filled)):
            self._check()
        if not filled.all():
            for cells in columns.values():
                filled |= ~is_blank(cells)
            columns = {at: take(cells, filled) for at, cells in columns.items()}
        return file_table(self.layout, int(filled.sum()), columns.__getitem__, self._place)

    def _body(self) -> TextIO:
        file = self.opened()
        for _ in range(self.first_line - 1):
            file.readline()
        return file

    def _columns(self, **options: Any) -> dict[Any, Cells]:
        import pandas as pd

        from .frames import series_cells

        with self._body() as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such a column is read again, as text
            try:
                frame = pd.read_csv(
                    file,
                    sep=r"\s+" if self.separator == " " else self.separator,
                    names=list(range(self.width)),
                    skipinitialspace=True,
                    keep_default_na=False,
                    **options,
                )
            except pd.errors.ParserError as error:
                self._check()
                raise ValueError(f"The file cannot be read as a table: {error}") from None
        columns = {at: series_cells(series) for at, series in frame.items()}
        return {at: Text(c.labels, c.codes) if isinstance(c, Text) else c for at, c in columns.items()}

    def _may_be_ragged(self, columns: dict[int, Cells], rows: int) -> bool:
        """pandas pads a short row with empty cells, and lets a stray quote run over many lines."""
        if any(isinstance(cells, Text) and "\n" in "".join(cells.labels) for cells in columns.values()):
            return True
        if not is_blank(columns[self.width - 1]).any():
            return False
        with self._body() as file:
            separators = sum(chunk.count(self.separator) for chunk in iter(lambda: file.read(1 << 20), ""))
        return self.separator == " " or separators != rows * (self.width - 1)

    def _rows(self) -> Iterator[Record]:
        with self.opened() as file:
            yield from islice(_records(file, self.separator), self.layout.start, None)

    def _check(self) -> None:
        for record in self._rows():
            check_width(record, self.width)

    def _place(self, row: int) -> str:
        return f"line {next(islice(self._rows(), row, None))[0]}"
