"""How far one network is from another."""

from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from .equivalence import CPDAG, Edge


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
    """The edges of a network, a networkx or pgmpy graph, a two-column table or a list of pairs, checked."""
    if hasattr(other, "itertuples"):
        pairs = (other[["from", "to"]] if {"from", "to"} <= set(other) else other).itertuples(index=False)
    else:
        pairs = getattr(other, "edges", other)
    edges: dict[Edge, None] = {}
    for pair in pairs:
        if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise ValueError(f"Give the other network as (parent, child) pairs: {pair!r} is not one.")
        edges[str(pair[0]), str(pair[1])] = None
    if unknown := {name for edge in edges for name in edge} - set(variables):
        raise ValueError(
            f"The other network has edges at {sorted(unknown)}, which this one lacks. "
            "Compare networks over the same variables."
        )
    check_acyclic(edges)
    return tuple(edges)


def check_acyclic(edges: Iterable[Edge]) -> None:
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for parent, child in edges:
        sorter.add(child, parent)
    try:
        sorter.prepare()
    except CycleError as error:
        raise ValueError(f"The edges form a cycle, {' -> '.join(error.args[1])}. Remove one.") from None
