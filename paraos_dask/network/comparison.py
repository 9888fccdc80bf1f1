"""How far one network is from another."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ..data.names import listed
from .equivalence import CPDAG
from .structure import Edge


@dataclass(frozen=True)
class Comparison:
    """A network's edges against those of a reference."""

    correct: tuple[Edge, ...]
    misdirected: tuple[Edge, ...]  # in both, but reversed, or directed in only one
    extra: tuple[Edge, ...]  # not in the reference
    missing: tuple[Edge, ...]  # only in the reference

    @property
    def shd(self) -> int:
        """The structural Hamming distance: how many edges to add, remove or redirect."""
        return len(self.misdirected) + len(self.extra) + len(self.missing)

    @property
    def precision(self) -> float:
        """The share of the network's edges that are correct; 1 if it has none."""
        return self._share(self.extra)

    @property
    def recall(self) -> float:
        """The share of the reference's edges that were found; 1 if it has none."""
        return self._share(self.missing)

    def _share(self, unmatched: tuple[Edge, ...]) -> float:
        total = len(self.correct) + len(self.misdirected) + len(unmatched)
        return len(self.correct) / total if total else 1.0

    def __repr__(self) -> str:
        return (
            f"SHD {self.shd}, precision {self.precision:.3f}, recall {self.recall:.3f} "
            f"({len(self.correct)} correct, {len(self.misdirected)} misdirected, "
            f"{len(self.extra)} extra, {len(self.missing)} missing)"
        )


def compare(found: CPDAG, reference: CPDAG) -> Comparison:
    """Match edges by their ends. A match is correct when both point the same way, or neither points."""
    ours, theirs = _by_ends(found), _by_ends(reference)
    shared = [ends for ends in ours if ends in theirs]
    agreed = set(found.directed) & set(reference.directed)
    loose = set(map(frozenset, found.undirected)) & set(map(frozenset, reference.undirected))
    correct = [ends for ends in shared if ends in loose or ours[ends] in agreed]
    return Comparison(
        correct=tuple(ours[ends] for ends in correct),
        misdirected=tuple(ours[ends] for ends in shared if ends not in correct),
        extra=tuple(edge for ends, edge in ours.items() if ends not in theirs),
        missing=tuple(edge for ends, edge in theirs.items() if ends not in ours),
    )


def _by_ends(graph: CPDAG) -> dict[frozenset[str], Edge]:
    return {frozenset(edge): edge for edge in graph.directed + graph.undirected}


def edges_of(other: Any, variables: Iterable[str]) -> tuple[Edge, ...]:
    """The edges of a DAG that is given as a graph, a DataFrame or pairs, checked."""
    pairs = _frame_edges(other) if isinstance(other, pd.DataFrame) else getattr(other, "edges", other)
    edges: dict[Edge, None] = {}
    for pair in pairs if isinstance(pairs, Iterable) and not isinstance(pairs, str) else [pairs]:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise ValueError(f"Give the other network as (parent, child) pairs: {pair!r} is not one.")
        edges[str(pair[0]), str(pair[1])] = None
    if unknown := {name for edge in edges for name in edge} - set(variables):
        raise ValueError(
            f"The other network has edges at {listed(sorted(unknown))}, which this one lacks. "
            "Compare networks over the same variables."
        )
    if not nx.is_directed_acyclic_graph(graph := nx.DiGraph(list(edges))):
        cycle = listed(edge[0] for edge in nx.find_cycle(graph))
        raise ValueError(f"The edges form a cycle through {cycle}. Remove one of them.")
    return tuple(edges)


def _frame_edges(frame: pd.DataFrame) -> list[Any]:
    """Read an adjacency matrix, an edge list that `save` wrote, or any table of two columns."""
    if set(frame.columns) == set(frame.index) and frame.isin((0, 1)).to_numpy().all():
        return [(parent, child) for child in frame for parent in frame.index[frame[child] == 1]]
    if {"from", "to"} <= set(frame):
        frame = frame[["from", "to"]][frame["to"].notna() & (frame["to"] != "")]
    return list(frame.itertuples(index=False, name=None))
