"""Prior knowledge as the search sees it: bit masks over the table's columns."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Constraints:
    """What each variable may have as parents. Bit u of a mask stands for column u.

    The required edges are acyclic, allowed, and within each parent limit.
    """

    allowed: tuple[int, ...]
    required: tuple[int, ...]
    max_parents: tuple[int, ...]
    log_prior: np.ndarray  # float64 [parent, child], added to the score for each edge present
    observed: tuple[
        np.ndarray | None, ...
    ]  # per variable, a bool per row: not set by intervention; None: all
