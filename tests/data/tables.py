"""A small mixed table, and the means to compare a Table with it."""

import numpy as np
import pandas as pd

from paraos_dask.data.reading import Reading, read_table


def sample(rows=60):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "mass": random.normal(70, 9, rows).round(2),
            "cover": random.choice(["None", "Full", "Third party", "Zürich, extra"], rows),
            "stage": random.integers(1, 4, rows),
            "price": random.uniform(500, 3000, rows).round(2),
        }
    )


def read(data, kind="mixed", **options):
    return read_table(data, Reading(**options), kind)


def decoded(table):
    """Each column as a list of its numbers or its labels."""
    return {
        name: column.tolist() if levels is None else [levels[code] for code in column]
        for name, column, levels in zip(table.names, table.columns, table.levels, strict=True)
    }


def expected(frame):
    """What `decoded` gives when floats are continuous and all else is discrete."""
    return {
        name: (column if column.dtype.kind == "f" else column.astype(str)).tolist()
        for name, column in frame.items()
    }
