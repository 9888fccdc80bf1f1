"""From a file, a DataFrame or an array to a Table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .names import as_texts
from .table import Kind, Table


@dataclass(frozen=True)
class Reading:
    """How to read the user's table."""

    discrete: Any = None
    continuous: Any = None
    missing: str = "error"


def read_table(data: Any, reading: Reading, kind: Kind, targets: str | None = None) -> Table:
    """Read, type and encode `data` for a score that accepts columns of this `kind`."""
    frame = pd.read_csv(data, keep_default_na=False) if isinstance(data, str | Path) else pd.DataFrame(data)
    columns: list[np.ndarray] = []
    levels: list[tuple[str, ...] | None] = []
    for name, series in frame.items():
        values = series.to_numpy()
        chosen = {"all", str(name)}
        numbers = kind == "continuous" or values.dtype.kind == "f" or chosen & {*as_texts(reading.continuous)}
        if numbers and kind != "discrete" and not chosen & {*as_texts(reading.discrete)}:
            columns.append(values.astype(np.float64))
            levels.append(None)
        else:
            labels, codes = np.unique(values, return_inverse=True)
            columns.append(codes.astype(np.uint16))
            levels.append(tuple(map(str, labels)))
    return Table(tuple(map(str, frame.columns)), tuple(columns), tuple(levels))
