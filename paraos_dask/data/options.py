"""The options that say how to read a table."""

import codecs
import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from .names import as_texts, listed
from .table import MAX_LEVELS

Names = str | Iterable[Any] | None

SEPARATORS = string.punctuation.replace('"', "") + " \t"
CHOICES = {
    "missing": ("error", "drop", "level"),
    "case": ("error", "keep", "fold"),
    "decimal": (None, ".", ","),
    "thousands": (None, "", ".", ",", " ", "'"),
}


@dataclass(frozen=True)
class Reading:
    """How to read a table. The defaults infer what they safely can, and refuse what is ambiguous.

    Attributes:
        discrete: Columns to read as categories, or "all".
        continuous: Columns to read as numbers, or "all".
        missing: What to do about missing values: "error", "drop" the row, or make them a "level".
        columns: The columns to use, in this order.
        drop: Columns to leave out.
        transpose: The variables are in rows, and the first column names them.
        na: Every text or number that means "missing", beside an empty cell.
        bins: Cut each continuous column into this many quantiles; or a mapping from columns to that number.
        case: What to do about levels that differ only in case or typography: "error", "keep" them
            apart, or "fold" them.
        sheet: The name of an Excel sheet.
        header: The line that holds the column names, counted from 1; or 0 if there is none.
        separator: The character between fields. A space stands for any white space.
        decimal: The decimal mark, "." or ",".
        thousands: The mark between groups of three digits.
        encoding: The encoding of a text file.
    """

    discrete: Names = None
    continuous: Names = None
    missing: str = "error"
    columns: Names = None
    drop: Names = None
    transpose: bool = False
    na: Names | float = None
    bins: int | Mapping[Any, int] | None = None
    case: str = "error"
    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        # Tuples, so that an iterator is not found empty the second time that a table is read.
        for option in ("discrete", "continuous", "columns", "drop", "na"):
            if (value := getattr(self, option)) is not None and not isinstance(value, str):
                object.__setattr__(self, option, tuple(as_texts(value)))
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        for option, choices in CHOICES.items():
            if (value := getattr(self, option)) not in choices:
                raise ValueError(f"{option} must be one of {listed(filter(None, choices))}, not {value!r}.")
        for bins in self.bins.values() if isinstance(self.bins, Mapping) else [self.bins]:
            if bins is not None and not _is_within(bins, 2, MAX_LEVELS - 1):
                raise ValueError(f"bins must be a whole number from 2 to {MAX_LEVELS - 1:,}, not {bins!r}.")
        if self.header is not None and not _is_within(self.header, 0, 1000):
            raise ValueError(f"header must be a line number up to 1,000, or 0 for none, not {self.header!r}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator not in SEPARATORS):
            raise ValueError(f"separator must be one mark, such as ';' or 'tab', not {self.separator!r}.")
        if self.thousands and self.thousands == self.decimal:
            raise ValueError(f"decimal and thousands are both {self.decimal!r}. They must differ.")
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise ValueError(f"Unknown encoding {self.encoding!r}. Try 'cp1252' or 'utf-16'.") from None


def _is_within(value: Any, low: int, high: int) -> bool:
    return isinstance(value, Integral) and low <= int(value) <= high
