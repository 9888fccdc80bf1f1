"""Which of a table's columns, or of its rows if it is transposed, become variables."""

from collections import Counter
from dataclasses import replace

import numpy as np

from .names import as_texts, counted, listed, position
from .options import Reading
from .raw import Cells, RawTable, Text, spelled, texts
from .table import MAX_ROWS, MAX_VARIABLES


def transposed(raw: RawTable) -> RawTable:
    """Turn rows into columns. They are named by the row names, or else by the first column."""
    columns = [raw.column(at) for at in range(len(raw.names))]
    samples, notes = raw.names, raw.notes
    if raw.row_names is not None:
        names = texts(raw.row_names())
    elif columns and (raw.from_file or isinstance(columns[0], Text)):
        names, samples = texts(columns.pop(0)), samples[1:]
        notes = [*notes, f"Took the variables' names from the column {raw.names[0]!r}."]
    else:
        names = [str(row) for row in range(raw.rows)]

    dtypes = {cells.dtype for cells in columns if not isinstance(cells, Text)}

    def row(at: int) -> Cells:
        cells = [c.labels[c.codes[at]] if isinstance(c, Text) else c[at].item() for c in columns]
        if not any(isinstance(cell, str) for cell in cells):
            return np.array(cells, dtype=np.result_type(*dtypes) if dtypes else None)
        return Text.of([cell if isinstance(cell, str) else spelled(cell, raw.decimal) for cell in cells])

    return replace(
        raw,
        names=names,
        rows=len(samples),
        column=row,
        place=lambda at: f"sample {samples[at]!r}",
        notes=notes,
        row_names=lambda: Text.of(samples),
        index=None,
    )


def select(raw: RawTable, reading: Reading, targets: str | None) -> dict[str, int]:
    """The position of each variable. `targets` is the column of interventions, which is no variable."""
    names = raw.names
    if not names or not raw.rows:
        raise ValueError(
            f"The table is empty: it has {counted(raw.rows, 'row')} and {counted(len(names), 'column')}."
        )
    if raw.rows > MAX_ROWS:
        raise ValueError(f"The table has {raw.rows:,} rows, and the limit is {MAX_ROWS:,}. Use a sample.")
    left_out = {names[position(name, names, "drop")] for name in as_texts(reading.drop)}
    if targets is not None:
        left_out.add(names[position(targets, names, "interventions")])
    chosen = [name for name in dict.fromkeys(as_texts(reading.columns) or names) if name not in left_out]
    if len(chosen) > MAX_VARIABLES:
        turn = "" if reading.transpose else " If the variables are in rows, also pass transpose=True."
        raise ValueError(
            f"The table has {len(chosen):,} variables, and the limit is {MAX_VARIABLES}. "
            f"Choose some with columns=, or leave some out with drop=.{turn}"
        )
    if not chosen:
        raise ValueError("No column is left to learn from. Drop fewer.")
    if "" in chosen and "" in names:
        raise ValueError(
            f"Column {names.index('') + 1} has values but no name. Name it, or leave it out with drop=''. "
            "If the names are on another line, pass that line as header=."
        )
    counts = Counter(names)
    if repeated := [name for name in (*chosen, targets) if name and counts[name] > 1]:
        raise ValueError(f"Column names are repeated: {listed(repeated)}. Give each column its own name.")
    return {name: position(name, names, "columns") for name in chosen}
