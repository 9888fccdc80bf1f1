"""The rows in which a variable was set by experiment, which its own score leaves out."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .names import counted, listed, position
from .table import Table

NOTHING_SET = ("", "-", "na", "none", "control", "obs", "observational")


def observed_rows(interventions: Any, table: Table) -> tuple[np.ndarray | None, ...]:
    """For each variable, a bool per row of `table` that says it was not set there; None if it never was."""
    observed: list[np.ndarray | None] = [None] * len(table.names)
    if isinstance(interventions, str):
        interventions = _from_column(interventions, table)
    if not isinstance(interventions, Mapping):
        raise ValueError("interventions takes a column's name, or a mapping such as {'A': [0, 1, 2]}.")
    for name, rows in interventions.items():
        variable = position(name, table.names, "interventions")
        was_set = _mask(rows, str(name), table)
        if table.kept is not None:
            was_set = was_set[table.kept]
        if was_set.all():
            raise ValueError(
                f"{str(name)!r} was set in every row, so the data say nothing about its parents. "
                "Leave it out of interventions, and give it a max_parents of 0."
            )
        if was_set.any():
            observed[variable] = ~was_set
    return tuple(observed)


def _from_column(column: str, table: Table) -> dict[str, np.ndarray]:
    if table.targets is None:
        raise ValueError(f"interventions names the column {column!r}, but no such column was read.")
    codes, cells = pd.factorize(table.targets)
    cells_naming: dict[str, list[int]] = {}
    for code, cell in enumerate(cells):
        if cell not in table.names and cell.lower() in NOTHING_SET:
            continue
        for name in [cell] if cell in table.names else map(str.strip, re.split("[;,+|]", cell)):
            if name not in table.names:
                raise ValueError(
                    f"The interventions column {column!r} holds {name!r}, which is not one of the variables "
                    f"({listed(table.names)}). Each cell names the variables that were set, with ';' between "
                    "them, or is empty."
                )
            cells_naming.setdefault(name, []).append(code)
    return {name: np.isin(codes, found) for name, found in cells_naming.items()}


def _mask(rows: Any, name: str, table: Table) -> np.ndarray:
    """A bool per row of the user's table, from bools, positions or a pandas Index of row labels."""
    total = table.rows if table.kept is None else len(table.kept)
    subject = f"The interventions on {name!r}"
    if table.index is not None and isinstance(rows, pd.Index) and rows.dtype != bool:
        if len(unknown := rows.difference(table.index)):
            raise ValueError(f"{subject} name rows that the table's index lacks: {listed(unknown)}.")
        if not table.index.is_unique:
            raise ValueError(f"{subject} are row labels, but the table repeats some. Give a bool per row.")
        return np.asarray(table.index.isin(rows))
    values = np.asarray(list(rows) if isinstance(rows, Iterable) else [rows])
    if values.ndim != 1 or (values.size and values.dtype.kind not in "biu"):
        raise ValueError(f"{subject} must be row positions, counted from 0, or a bool per row.")
    if values.dtype == bool:
        if len(values) != total:
            raise ValueError(f"{subject} have {counted(len(values), 'bool')}, for {counted(total, 'row')}.")
        if isinstance(rows, pd.Series) and table.index is not None and not rows.index.equals(table.index):
            raise ValueError(f"{subject} are a Series whose index is not the table's. Reindex it first.")
        return values
    if len(outside := values[(values < 0) | (values >= total)]):
        raise ValueError(f"{subject} name row {outside[0]}, but the rows run from 0 to {total - 1}.")
    if len(values) == total > 2 and values.max() <= 1:
        raise ValueError(f"{subject} are a 0 or 1 per row, which would be read as positions. Give bools.")
    mask = np.zeros(total, dtype=bool)
    mask[values.astype(np.intp)] = True
    return mask
