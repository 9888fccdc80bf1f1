"""A table as the scores see it: typed and encoded columns."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

MAX_VARIABLES = 64
MAX_LEVELS = 65535
MAX_ROWS = 2**31 - 1

Kind = Literal["discrete", "continuous", "mixed"]  # the columns that a score accepts


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, with no missing values.

    A discrete column holds uint16 indices into its `levels`. A continuous one holds float64, and its
    `levels` entry is None. `notes` tells the user what was inferred, dropped or found constant.

    The last three fields tie the rows back to the user's, so that interventions find theirs.
    """

    names: tuple[str, ...]
    columns: tuple[np.ndarray, ...]
    levels: tuple[tuple[str, ...] | None, ...]
    notes: tuple[str, ...] = ()
    kept: np.ndarray | None = None  # a bool per row of the user's table; None: no row was dropped
    index: Any = None  # the row labels, if the user's table was a DataFrame
    targets: np.ndarray | None = None  # per row of the user's table, the text in the interventions column

    @property
    def rows(self) -> int:
        return len(self.columns[0])
