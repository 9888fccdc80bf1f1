"""The rows of a large text file, read by pandas to the same effect as a small file's."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from .frames import series_cells
from .layout import Layout, Record, check_width, file_table
from .names import as_texts
from .numerals import MARKERS, NUMERAL, is_numeral
from .options import Reading
from .raw import Cells, RawTable, Text, is_blank, take

# A code whose spelling matters, or a fraction with more digits than the 17 that pandas keeps.
LEADING_ZEROS = re.compile(r"0\d|[-+]?0[.,]0{6}\d{12}")
# pandas 3.1 converts a categorical's labels if it can convert them all, and so merges "01" with "1".
CONVERTIBLE = ("true", "false", "inf", "infinity", "nan")


@dataclass(frozen=True)
class LargeFile:
    """A text file whose layout is known."""

    opened: Callable[[], TextIO]
    path: Path | None  # if pandas may open the file itself
    rows: Callable[[], Iterator[Record]]  # the slow and exact way through the data, to explain an error
    first_line: int
    separator: str
    decimal: str | None
    layout: Layout
    reading: Reading

    def read(self, sample: list[list[str]]) -> RawTable:
        """Read every row. The first ones, `sample`, suggest how pandas should hold each column."""
        missing = ["", *(MARKERS if self.reading.na is None else as_texts(self.reading.na))]
        types = {
            at: self._type(name, {cells[at].strip() for cells in sample}.difference(missing))
            for at, name in enumerate(self.layout.names)
        }
        numeric = [at for at, dtype in types.items() if dtype is None]
        columns = self._columns(
            dtype={at: dtype for at, dtype in types.items() if dtype},
            na_values={at: missing if self.layout.names[at] else [""] for at in numeric},
        )
        if misjudged := [at for at in numeric if isinstance(columns[at], Text)]:
            columns |= self._columns(dtype=object, usecols=misjudged)
        if self._may_be_ragged(columns):
            self._check()
        filled = _filled(columns)
        if numeric and not filled.all():  # as numbers, an empty row looks like a row of "NA"
            filled |= _filled(self._columns(dtype=object, usecols=numeric[:1]))
        if not filled.all():
            columns = {at: take(cells, filled) for at, cells in columns.items()}
        return file_table(self.layout, int(filled.sum()), columns.__getitem__, self._place)

    def _type(self, name: str, values: set[str]) -> str | None:
        """None lets pandas parse numbers. The other types keep the text."""
        if len(values) <= 20 and any(_is_word(value) for value in values):
            return "category"
        if self.decimal is None or self.reading.thousands or name in as_texts(self.reading.discrete):
            return "object"
        plain = all(NUMERAL.fullmatch(value) and not LEADING_ZEROS.match(value) for value in values)
        return None if values and plain else "object"

    def _body(self) -> TextIO:
        file = self.opened()
        for _ in range(self.first_line - 1):
            file.readline()
        return file

    def _columns(self, **options: Any) -> dict[Any, Cells]:
        if self.path:
            options |= {
                "skiprows": self.first_line - 1,
                "encoding": self.reading.encoding,
                "compression": None,
            }
        with (
            nullcontext(self.path.resolve()) if self.path else self._body() as file,
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such a column is read again, as text
            try:
                frame = pd.read_csv(
                    file,
                    sep=r"\s+" if self.separator == " " else self.separator,
                    header=None,
                    names=list(range(len(self.layout.names))),
                    skipinitialspace=True,
                    keep_default_na=False,
                    decimal=self.decimal or ".",
                    **options,
                )
            except pd.errors.ParserError as error:
                self._check()
                raise ValueError(f"The file cannot be read as a table: {error}") from None
        columns = {at: series_cells(series) for at, series in frame.items()}
        return {at: Text(c.labels, c.codes) if isinstance(c, Text) else c for at, c in columns.items()}

    def _may_be_ragged(self, columns: dict[int, Cells]) -> bool:
        """pandas pads a short row with empty cells, and lets a stray quote run over many lines."""
        if any(isinstance(cells, Text) and "\n" in "".join(cells.labels) for cells in columns.values()):
            return True
        last = len(columns) - 1
        if not (blank := is_blank(columns[last])).any():
            return False
        separators = 0
        with self._body() as file:
            while chunk := file.read(1 << 18):
                separators += int(
                    np.count_nonzero(np.frombuffer(chunk.encode(), np.uint8) == ord(self.separator))
                )
        return self.separator == " " or separators != len(blank) * last

    def _check(self) -> None:
        for record in self.rows():
            check_width(record, len(self.layout.names))

    def _place(self, row: int) -> str:
        return f"line {next(islice(self.rows(), row, None))[0]}"


def _is_word(value: str) -> bool:
    return not is_numeral(value) and value.lower().lstrip("+-") not in CONVERTIBLE


def _filled(columns: dict[int, Cells]) -> np.ndarray:
    """A bool per row: some cell holds something."""
    filled = np.zeros(1, dtype=bool)
    for cells in columns.values():
        filled = filled | ~is_blank(cells)
        if filled.all():
            break
    return filled
