"""Numbers as files spell them."""

import re
from collections.abc import Iterable

import numpy as np

# What R, spreadsheets, databases and the UCI files write for "no value". "None" is left out: it is a level.
MARKERS = frozenset(
    ("NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "?", ".", r"\N")
    + ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
)

NUMERAL = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def is_numeral(cell: str) -> bool:
    """Whether the text is a number under some convention."""
    return bool(NUMERAL.fullmatch(cell) or GROUPED.fullmatch(cell))


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The decimal mark that most of a file's numbers show. None if a semicolon file shows neither."""
    if separator == ",":
        return "."
    votes = {".": 0, ",": 0}
    for cell in map(str.strip, cells):
        for mark in votes:
            if mark in cell and NUMERAL.fullmatch(cell) and not GROUPED.fullmatch(cell):
                votes[mark] += 1
    if separator == ";" and not any(votes.values()):
        return None
    return "," if votes[","] > votes["."] else "."


def parse(cells: list[str], decimal: str | None, thousands: str | None) -> np.ndarray:
    """Each text as a float64, or NaN where it is no number under these marks."""
    if decimal == "." and not thousands and "_" not in "".join(cells):
        try:
            return np.array(cells, dtype=np.float64)
        except ValueError:
            pass
    return np.array([_number(cell, decimal, thousands) for cell in cells], dtype=np.float64)


def _number(cell: str, decimal: str | None, thousands: str | None) -> float:
    if (thousands or decimal is None) and (grouped := GROUPED.fullmatch(cell)):
        if not thousands:
            return np.nan
        if re.sub(r"\s", " ", grouped[1]).replace("’", "'") == thousands:
            cell = cell.replace(grouped[1], "")
    if "_" in cell or (decimal == "," and "." in cell):  # Python would read 1_2 as 12
        return np.nan
    try:
        return float(cell.replace(decimal or ".", ".").replace("−", "-"))
    except ValueError:
        return np.nan
