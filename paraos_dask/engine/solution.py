"""What a search hands back."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LevelReport:
    """The cost of one Dask graph, like the Sc, Cm and Mem columns of the paper's Figure 2."""

    phase: str
    level: int
    tasks: int
    items: int  # parent sets scored, or subsets kept
    wall_seconds: float
    compute_seconds: float  # summed over tasks, like store_seconds
    store_seconds: float
    bytes_read: int
    bytes_written: int
    store_bytes: int  # the size of the store when the level ended


@dataclass(frozen=True)
class Solution:
    """The best network found. Variables are column numbers, and sets of them are bit masks."""

    parents: tuple[int, ...]
    local_scores: tuple[float, ...]  # edge priors included
    strengths: dict[tuple[int, int], float]  # (parent, child): the score lost without that edge
    optimal: bool
    bound: float | None  # no network scores higher; None where no bound is known
    advice: str  # why the search stopped early, and what would let it finish; empty when optimal
    report: tuple[LevelReport, ...]
