"""Which columns are discrete and which continuous, given what the user declares and the score accepts."""

import re
from collections.abc import Mapping

import numpy as np

from .columns import Column
from .names import as_texts, listed, position
from .numerals import GROUPED, is_numeral
from .options import Names, Reading
from .raw import RawTable
from .table import Kind

FEW_LEVELS = 10  # whole numbers with no more values than this are codes
MANY_LEVELS = 20  # beyond this, values that seldom repeat are not categories
LARGEST_CODE = 255
DECORATED = re.compile(r"[-+<>≤≥~$€£¥(\s]*\d[\d.,'\s]*[^\d]{0,8}")  # such as $12.50, 3% or 70 kg


def continuous_columns(
    columns: list[Column], raw: RawTable, reading: Reading, kind: Kind, notes: list[str]
) -> set[str]:
    """The names of the columns that hold numbers, be they scored as such or cut into bins."""
    declared = _declared(columns, raw, reading, kind)
    if reading.bins is not None and not isinstance(reading.bins, Mapping):
        kind = "mixed"
    if kind == "continuous":
        declared = {column.name: True for column in columns if not column.declared} | declared
    undecided = [column for column in columns if column.name not in declared]
    for column in undecided:
        if kind == "continuous":
            raise ValueError(
                f"Column {column.name!r} is a categorical, but this score takes continuous columns only. Use "
                "score='bic', leave it out with drop=, or if its levels are numbers, name it in continuous=."
            )
        if not column.declared:
            _check_inferable(column, raw, kind)
    continuous = {name for name, is_continuous in declared.items() if is_continuous}
    if kind == "mixed":
        numeric = [column for column in undecided if column.is_numeric and not column.declared]
        continuous |= _infer(numeric, raw.rows, bool(continuous), len(columns) - len(continuous), notes)
    return continuous


def number_advice(cell: str) -> str:
    """What to do about a cell that should be a number."""
    if grouped := GROUPED.fullmatch(cell):
        mark = " " if grouped[1].isspace() else grouped[1].replace("’", "'")
        other = f", or decimal={mark!r} if it marks decimals" if cell[-4] == mark in ".," else ""
        return f"Pass thousands={mark!r} if that mark groups digits{other}."
    if is_numeral(cell):
        return (
            f"Write all numbers with one decimal mark, and pass it: decimal={',' if ',' in cell else '.'!r}."
        )
    return "Correct it, or list it in na= if it means missing."


def _declared(columns: list[Column], raw: RawTable, reading: Reading, kind: Kind) -> dict[str, bool]:
    """For each column whose type is given, whether it holds numbers. A name outranks "all"."""

    def named(value: Names, option: str) -> set[str] | None:
        texts = as_texts(value)
        if value == "all" or (texts == ["all"] and "all" not in raw.names):
            return None
        return {raw.names[position(name, raw.names, option)] for name in texts}

    discrete, continuous = named(reading.discrete, "discrete"), named(reading.continuous, "continuous")
    binned = (named(list(reading.bins), "bins") if isinstance(reading.bins, Mapping) else None) or set()
    if discrete is None and continuous is None:
        raise ValueError("discrete and continuous are both 'all'. Keep one.")
    if both := (discrete or set()) & ((continuous or set()) | binned):
        raise ValueError(f"{listed(sorted(both))} cannot be in discrete and also in continuous or bins.")
    names = [column.name for column in columns]
    declared: dict[str, bool] = {}
    if discrete is None or continuous is None or (raw.all_discrete and kind != "continuous"):
        declared = dict.fromkeys(names, continuous is None)
    for group, is_continuous in ((discrete, False), (continuous, True), (binned, True)):
        declared |= {name: is_continuous for name in names if name in (group or ())}
    if kind == "continuous":
        if reading.bins is not None or not all(declared.values()):
            raise ValueError(
                "This score takes continuous columns only, so discrete= and bins= do not apply. "
                "Leave them out, or use score='bic', which takes both types."
            )
    elif kind == "discrete" and (reading.bins is None or binned):
        unbinned = [name for name in names if declared.get(name) and name not in binned]
        if unbinned:
            raise ValueError(
                f"This score takes discrete columns only, but continuous= covers {listed(unbinned)}. "
                "Cut them into quantiles with bins=3, or use score='bic', which takes both types."
            )
    return declared


def _check_inferable(column: Column, raw: RawTable, kind: Kind) -> None:
    """Refuse a column that is neither plainly categories nor, where the score takes them, plainly numbers."""
    name, rows = column.name, raw.rows
    otherwise = f"If its values really are categories, pass discrete=[{name!r}]."
    if column.labels is not None and not column.is_numeric:
        words = [column.labels[entry] for entry in np.flatnonzero(column.words)]
        numbers = len(column.distinct)
        mistyped = numbers > len(words) and (numbers > FEW_LEVELS or column.fractions.any())
        stray = numbers > 1 and rows >= MANY_LEVELS and column.per_row(column.words).sum() == 1
        decorated = len(words) > MANY_LEVELS and all(map(DECORATED.fullmatch, words))
        if mistyped or stray or decorated or all(map(is_numeral, words)):
            row = column.first_row(column.words)
            raise ValueError(
                f"Column {name!r} looks like numbers, but {column.cell(row)!r} on {raw.place(row)} is "
                f"not one as it stands. {number_advice(column.cell(row))} {otherwise}"
            )
        values = len(set(words)) + numbers
    elif column.fractions.any():
        if kind == "discrete" and len(column.distinct) > 1:
            raise ValueError(
                f"Column {name!r} holds continuous values, such as "
                f"{column.cell(column.first_row(column.fractions))}, but this score takes discrete "
                "columns only. Cut them into quantiles with bins=3, or use "
                f"score='bic' or 'bnrc'. {otherwise}"
            )
        return
    else:
        values = len(column.distinct)
        if kind == "mixed":
            if values == rows >= MANY_LEVELS and (np.diff(column.per_row(column.numbers)) == 1).all():
                raise ValueError(
                    f"Column {name!r} counts up by one in each row, like an ID. Leave it out with "
                    f"drop=[{name!r}], or if it is a measurement, pass continuous=[{name!r}]."
                )
            return
    if values == rows >= FEW_LEVELS or (values > MANY_LEVELS and 2 * values > rows):
        cut = ", or cut it into quantiles with bins=3" if column.is_numeric else ""
        raise ValueError(
            f"Column {name!r} has {values:,} different values in {rows:,} rows, like an ID or a measurement. "
            f"Leave it out with drop=[{name!r}]{cut}. {otherwise}"
        )


def _infer(numeric: list[Column], rows: int, measured: bool, others: int, notes: list[str]) -> set[str]:
    """Type the columns of numbers, among `others` columns that are not declared continuous.

    Fractions are measurements. So are whole numbers that have many values or seldom repeat, except that
    in a table with no measurements, small numbers from 0 or 1 are the codes of many levels.
    """
    varying: set[str] = set()
    constant: set[str] = set()
    whole: dict[str, np.ndarray] = {}
    for column in numeric:
        if column.fractions.any():
            is_constant = np.nanmin(column.numbers) == np.nanmax(column.numbers)
            (constant if is_constant else varying).add(column.name)
        elif len(column.distinct) == 1:
            constant.add(column.name)
        else:
            whole[column.name] = column.distinct
    counts = {name for name, values in whole.items() if len(values) > max(rows // 2, FEW_LEVELS // 2)}
    many = {name for name, values in whole.items() if len(values) > FEW_LEVELS}
    coded = all(whole[name][0] in (0, 1) and whole[name][-1] <= LARGEST_CODE for name in many)
    if measured or varying or counts or not coded:
        counts |= many
    if codes := [name for name in whole if name not in counts]:
        which = "every column" if len(codes) + len(constant) == others and not measured else listed(codes, 64)
        notes.append(f"Read the whole numbers in {which} as levels. To change that, pass continuous=.")
    if counts:
        which = listed((name for name in whole if name in counts), 64)
        notes.append(f"Read the whole numbers in {which} as continuous. To change that, pass discrete=.")
    continuous = varying | counts
    # A constant column follows the others, so that it does not make a mixed table of a continuous one.
    if (measured or continuous) and len(continuous) + len(constant) == others:
        continuous |= constant
    return continuous
