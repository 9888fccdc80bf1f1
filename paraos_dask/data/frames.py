"""Tables that are already in memory: DataFrames, arrays and the like."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .raw import Cells, RawTable, Text, spelled


def read_frame(data: Any) -> RawTable:
    """Wrap a DataFrame, or whatever becomes one. Columns without names are called "0", "1" and so on."""
    frame = _as_frame(data)
    index = frame.index
    return RawTable(
        names=[str(name) for name in frame.columns],
        rows=len(frame),
        column=lambda at: series_cells(frame.iloc[:, at]),
        place=lambda row: f"row {index[row]}",
        row_names=None if isinstance(index, pd.RangeIndex) else lambda: series_cells(pd.Series(list(index))),
        index=index,
    )


def series_cells(series: pd.Series) -> Cells:
    """Numbers as they are, and anything else as text."""
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _text(series.array.codes, dtype.categories.tolist(), declared=True)  # type: ignore[attr-defined]
    if dtype.kind == "c":
        raise ValueError(f"Column {str(series.name)!r} holds complex numbers. Convert it, or drop it.")
    if dtype.kind in "iub" and (isinstance(dtype, np.dtype) or not series.hasnans):
        return np.asarray(series.to_numpy())
    if dtype.kind == "f":
        size = min(getattr(dtype, "itemsize", 8), 8)  # na= is compared at the column's own precision
        return series.to_numpy(dtype=f"f{size}", na_value=np.nan)
    try:
        codes, values = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise ValueError(
            f"Column {str(series.name)!r} holds lists or the like. Keep one value per cell, or drop it."
        ) from None
    return _text(codes.astype(np.min_scalar_type(-len(values) - 1)), values.tolist())


def _text(codes: np.ndarray, values: list[Any], declared: bool = False) -> Text:
    labels = [spelled(value) if isinstance(value, float) else str(value) for value in values]
    if len(codes) and codes.min() < 0:
        return Text([*labels, ""], np.where(codes < 0, np.intp(len(labels)), codes), declared)
    return Text(labels, codes, declared)


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas"):
        data = data.to_pandas()
    elif hasattr(data, "compute"):
        data = data.compute()
    if isinstance(data, np.ndarray) and data.ndim != 2 and data.dtype.names is None:
        raise ValueError(f"The array has shape {data.shape}. Give it two dimensions: rows, then variables.")
    if not isinstance(data, pd.DataFrame | np.ndarray | Mapping | list | tuple):
        raise ValueError(f"The data must be a DataFrame, a 2-D array or a path, not {type(data).__name__}.")
    return pd.DataFrame(data)
