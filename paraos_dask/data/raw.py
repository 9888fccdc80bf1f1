"""A table as its source gives it: named columns of cells, not yet interpreted."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Text:
    """A column of text, each cell an index into `labels`. An empty cell has the label ""."""

    labels: list[str]
    codes: np.ndarray
    declared: bool = False  # the labels are a categorical's levels, in order

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Text":
        index: defaultdict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))
        return cls(list(index), codes)


Cells = Text | np.ndarray  # in an array of numbers, NaN is missing


@dataclass
class RawTable:
    """Columns are fetched on demand, so those that the user leaves out cost little and cause no error."""

    names: list[str]  # "" for a column without one
    rows: int
    column: Callable[[int], Cells]
    place: Callable[[int], str]  # where the user finds a row, such as "line 12"
    notes: list[str] = field(default_factory=list)
    decimal: str | None = "."  # None: the file does not show whether 1.234 has decimals or thousands
    row_names: Callable[[], Cells] | None = None
    index: Any = None  # a DataFrame's row labels
    from_file: bool = False
    all_discrete: bool = False  # the file says so itself


def take(cells: Cells, rows: np.ndarray | slice) -> Cells:
    """Keep some rows, and only the labels that occur in them."""
    if not isinstance(cells, Text):
        return cells[rows]
    codes = cells.codes[rows]
    used = np.bincount(codes, minlength=len(cells.labels)) > 0
    if used.all():
        return Text(cells.labels, codes)
    renumbered = (np.cumsum(used) - 1).astype(codes.dtype)
    return Text([cells.labels[code] for code in np.flatnonzero(used)], renumbered[codes])


def is_blank(cells: Cells) -> np.ndarray:
    """A bool per row: the cell holds nothing."""
    if isinstance(cells, Text):
        return np.array([not label.strip() for label in cells.labels], dtype=bool)[cells.codes]
    return np.isnan(cells)


def texts(cells: Cells, decimal: str | None = ".") -> list[str]:
    """Every cell as text, without stray spaces."""
    if isinstance(cells, Text):
        return [cells.labels[code].strip() for code in cells.codes.tolist()]
    return [spelled(number, decimal) for number in cells.tolist()]


def spelled(number: float, decimal: str | None = ".") -> str:
    """The shortest text that reads back as `number`; "" for NaN."""
    return "" if number != number else str(number).removesuffix(".0").replace(".", decimal or ".")
