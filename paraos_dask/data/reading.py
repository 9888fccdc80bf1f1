"""From a file, a DataFrame or an array to a Table: select, interpret, type, encode and check."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .collinearity import check_collinearity
from .columns import Column, interpret
from .encoding import MISSING_LEVEL, as_levels, as_numbers, as_quantiles
from .inference import continuous_columns
from .names import as_texts, counted, listed
from .options import Reading
from .raw import RawTable, texts
from .selection import select, transposed
from .sources import load
from .stray_rows import check_rows
from .table import MAX_VARIABLES, Kind, Table

__all__ = ["Reading", "read_table"]


def read_table(data: Any, reading: Reading, kind: Kind, targets: str | None = None) -> Table:
    """Read `data` for a score that accepts columns of this `kind`.

    `targets` names a column that is no variable, but says which variables were set in each row.
    """
    raw = load(data, reading)
    if reading.transpose:
        raw = transposed(raw)
    chosen = select(raw, reading, targets)
    cells = {name: raw.column(at) for name, at in chosen.items()}
    if raw.from_file:
        # Rows are labelled near the left edge, or if they were columns, by the header.
        near = range(0 if reading.transpose else min(len(raw.names), MAX_VARIABLES))
        check_rows(raw, cells, [raw.column(at) for at in sorted({*near} - {*chosen.values()})])
    notes = list(raw.notes)
    columns = [interpret(name, column, raw, reading) for name, column in cells.items()]
    kept = _complete_rows(columns, raw, reading, notes)
    set_in_row = None
    if targets is not None:
        set_in_row = np.array(texts(raw.column(raw.names.index(targets))), dtype=object)
    if kept is not None:
        columns = [column.take(kept) for column in columns]
        raw = _after_dropping(raw, kept)
    values, levels = zip(*_encode(columns, raw, reading, kind, notes), strict=True)
    table = Table(tuple(cells), values, levels, kept=kept, index=raw.index, targets=set_in_row)
    constant = [name for name, column in zip(cells, values, strict=True) if is_constant(column)]
    if constant:
        notes.append(f"Constant, and so without edges: {listed(constant, 64)}.")
    numbers = zip(cells, values, levels, strict=True)
    check_collinearity(
        {name: column for name, column, own in numbers if own is None and name not in constant}
    )
    return replace(table, notes=tuple(notes))


def is_constant(column: np.ndarray) -> bool:
    """Whether an encoded column has one distinct value."""
    return bool(column[0] == column[-1] and (column == column[0]).all())


def _complete_rows(
    columns: list[Column], raw: RawTable, reading: Reading, notes: list[str]
) -> np.ndarray | None:
    """Apply the policy on missing values. Returns a bool per row, or None if every row stays."""
    gaps = {column.name: column.per_row(column.absent) for column in columns if column.absent.any()}
    gaps = {name: rows for name, rows in gaps.items() if rows.any()}
    if not gaps:
        return None
    if empty := [name for name, rows in gaps.items() if rows.all()]:
        raise ValueError(f"Every value is missing in {listed(empty)}. Leave that out with drop={empty[:8]}.")
    if reading.missing == "level":
        notes.append(f"Missing values became the level {MISSING_LEVEL!r} in {listed(gaps)}.")
        return None
    incomplete = np.logical_or.reduce(list(gaps.values()))
    count = f"{incomplete.sum():,} of {counted(raw.rows, 'row')}"
    if reading.missing == "error":
        row = int(incomplete.argmax())
        name = next(name for name, rows in gaps.items() if rows[row])
        others = f" They are in {listed(gaps)}." if len(gaps) > 1 else ""
        raise ValueError(
            f"Column {name!r} has a missing value on {raw.place(row)}, and {count} have one.{others} Pass "
            "missing='drop' to leave those rows out, or missing='level' to count it as a category."
        )
    if incomplete.all():
        worst = sorted(gaps, key=lambda name: -gaps[name].sum())
        raise ValueError(
            f"Every row has a missing value, so none would be left. Most are in {listed(worst, 3)}: "
            "leave such columns out with drop=."
        )
    notes.append(f"Dropped {count} for missing values in {listed(gaps)}.")
    return ~incomplete


def _after_dropping(raw: RawTable, kept: np.ndarray) -> RawTable:
    return replace(raw, rows=int(kept.sum()), place=lambda row: raw.place(np.flatnonzero(kept)[row]))


def _encode(
    columns: list[Column], raw: RawTable, reading: Reading, kind: Kind, notes: list[str]
) -> list[tuple[np.ndarray, tuple[str, ...] | None]]:
    continuous = continuous_columns(columns, raw, reading, kind, notes)
    if isinstance(reading.bins, Mapping):
        bins = {str(name): count for name, count in reading.bins.items()}
    else:
        bins = dict.fromkeys(continuous, reading.bins) if reading.bins else {}
    if binned := [column.name for column in columns if column.name in bins]:
        notes.append(f"Cut into quantiles: {listed(binned, 64)}.")
    elif reading.bins is not None:
        notes.append("No column is continuous, so none was cut into quantiles.")
    verbatim = as_texts(reading.discrete)
    encoded: list[tuple[np.ndarray, tuple[str, ...] | None]] = []
    for column in columns:
        if column.name not in continuous:
            encoded.append(as_levels(column, raw, reading, column.name in verbatim, notes))
            continue
        values = as_numbers(column, raw)
        if column.name in bins:
            encoded.append(as_quantiles(column.name, values, bins[column.name], notes))
        elif reading.missing == "level" and (gaps := np.isnan(values)).any():
            raise ValueError(
                f"Column {column.name!r} is continuous, so its missing value on {raw.place(gaps.argmax())} "
                "cannot be a level. Pass missing='drop', or cut the column into quantiles with bins=."
            )
        else:
            encoded.append((values, None))
    return encoded
