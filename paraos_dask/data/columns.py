"""What a column's cells mean: numbers, words or missing values."""

import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .names import as_texts, listed
from .numerals import MARKERS, parse
from .options import Reading
from .raw import Cells, RawTable, Text, spelled

GAPS = MARKERS | {"-", "--", "–", "—"}  # among numbers, a dash too means "no value"


@dataclass(frozen=True)
class Column:
    """A column as a list of entries, and the entry of each row.

    A column of text has an entry per distinct cell, so that each is looked at once. A column that came as
    numbers has an entry per row, and neither `labels` nor `codes`.
    """

    name: str
    numbers: np.ndarray  # NaN for an entry that is missing or no number
    absent: np.ndarray  # a bool per entry
    labels: list[str] | None = None
    codes: np.ndarray | None = None
    declared: bool = False

    def per_row(self, entries: np.ndarray) -> np.ndarray:
        return entries if self.codes is None else entries[self.codes]

    def first_row(self, entries: np.ndarray) -> int:
        """The first row whose entry is marked."""
        return int(self.per_row(entries).argmax())

    def cell(self, row: int) -> str:
        if self.labels is None or self.codes is None:
            return spelled(self.numbers[row].item())
        return self.labels[self.codes[row]]

    @cached_property
    def words(self) -> np.ndarray:
        """A bool per entry: it is present, and no number."""
        return np.isnan(self.numbers) & ~self.absent

    @cached_property
    def is_numeric(self) -> bool:
        return self.labels is None or not self.words.any()

    @cached_property
    def fractions(self) -> np.ndarray:
        """A bool per entry: it is a number, and not whole."""
        if self.numbers.dtype.kind != "f":
            return np.zeros(len(self.numbers), dtype=bool)
        return self.numbers > np.floor(self.numbers)

    @cached_property
    def distinct(self) -> np.ndarray:
        """The numbers that occur, in order."""
        numbers = self.numbers
        if numbers.dtype.kind == "f":
            numbers = numbers[~np.isnan(numbers)]
        return np.flatnonzero(np.bincount(numbers)) if self._can_index else np.unique(numbers)

    def ranks(self) -> np.ndarray:
        """Each entry's place among the distinct numbers. NaN comes after the last."""
        if not self._can_index:
            return np.searchsorted(self.distinct, self.numbers)
        return np.searchsorted(self.distinct, np.arange(self.distinct[-1] + 1)).astype(np.uint16)[
            self.numbers
        ]

    @cached_property
    def _can_index(self) -> bool:
        numbers = self.numbers
        return bool(numbers.dtype.kind == "i" and numbers.min() >= 0 and numbers.max() <= len(numbers))

    def take(self, kept: np.ndarray) -> "Column":
        """Keep some rows, none of them missing. Entries that no row uses any more go, unless declared."""
        if self.codes is None or self.labels is None:
            numbers = self.numbers[kept]
            return Column(self.name, numbers, np.zeros(len(numbers), dtype=bool))
        codes = self.codes[kept]
        used = ~self.absent if self.declared else np.bincount(codes, minlength=len(self.labels)) > 0
        return replace(
            self,
            numbers=self.numbers[used],
            absent=self.absent[used],
            labels=[self.labels[entry] for entry in np.flatnonzero(used)],
            codes=(np.cumsum(used) - 1)[codes],
        )


def interpret(name: str, cells: Cells, raw: RawTable, reading: Reading) -> Column:
    """Parse a column, and mark what is missing in it."""
    na = as_texts(reading.na)
    if isinstance(cells, Text):
        labels = cells.labels if cells.declared else [label.strip() for label in cells.labels]
        numbers = parse(labels, raw.decimal, reading.thousands)
        absent = np.zeros(len(labels), dtype=bool)
        if np.isnan(numbers).any():
            labels = [unicodedata.normalize("NFC", label) for label in labels]
            missing = {"", *na}
            if reading.na is None and not cells.declared:
                missing |= _markers(name, labels, numbers, cells, raw, reading)
            absent = np.array([label in missing for label in labels], dtype=bool)
        column = Column(name, numbers, absent, labels, cells.codes, cells.declared)
    else:
        numbers = cells.astype(np.float64, copy=False) if cells.dtype.kind == "f" else cells
        column = Column(name, numbers, np.isnan(cells))
    if na and (coded := np.isin(column.numbers, _as_stored(parse(na, raw.decimal, None), cells))).any():
        column = replace(
            column, numbers=np.where(coded, np.nan, column.numbers), absent=column.absent | coded
        )
    return column


def _as_stored(numbers: np.ndarray, cells: Cells) -> np.ndarray:
    """The numbers as this column would hold them: in float32, -99.9 is -99.90000153."""
    if isinstance(cells, Text) or cells.dtype.kind != "f":
        return numbers
    return numbers[np.isinf(numbers) | (np.abs(numbers) <= np.finfo(cells.dtype).max)].astype(cells.dtype)


def _markers(
    name: str, labels: list[str], numbers: np.ndarray, cells: Text, raw: RawTable, reading: Reading
) -> set[str]:
    """The words such as "NA" that mean "missing" here. Among other words, they might be levels."""
    words = {labels[entry] for entry in np.flatnonzero(np.isnan(numbers))} - {""}
    found = words & MARKERS
    if words <= GAPS:
        return words if found or not np.isnan(numbers).all() else set()
    if not found or (reading.missing == "level" and len(found) == 1 and "" not in labels):
        return set()  # a level of its own, whichever it means
    if len(words) < 2 * np.count_nonzero(~np.isnan(numbers)):
        return found
    row = int(np.array([label in found for label in labels])[cells.codes].argmax())
    raise ValueError(
        f"Column {name!r} holds {listed(sorted(found))} (first on {raw.place(row)}), which may be a "
        f"level or a missing value. Pass na={sorted(found)} if it is missing, or na='' if it is a level."
    )
