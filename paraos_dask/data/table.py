"""A table as the scores see it: typed and encoded columns."""

from dataclasses import dataclass

import numpy as np

MAX_VARIABLES = 64
MAX_LEVELS = 65535


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, with no missing values.

    A discrete column holds uint16 indices into its `levels`. A continuous one holds float64, and its
    `levels` entry is None. `notes` tells the user what was inferred, dropped or found constant.
    """

    names: tuple[str, ...]
    columns: tuple[np.ndarray, ...]
    levels: tuple[tuple[str, ...] | None, ...]
    notes: tuple[str, ...] = ()

    @property
    def rows(self) -> int:
        return len(self.columns[0])
