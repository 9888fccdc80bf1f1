"""The equivalence class of a network: which arrows could be turned round without changing what it says."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..data.problem import Problem
from .structure import Edge


@dataclass(frozen=True)
class CPDAG:
    """A class of equivalent networks. An edge is directed when it points the same way in all of them."""

    variables: tuple[str, ...]
    directed: tuple[Edge, ...]
    undirected: tuple[Edge, ...]


@dataclass(frozen=True)
class Background:
    """What the constraints, edge priors and interventions say about directions."""

    settled: frozenset[frozenset[str]]  # pairs whose two directions are not interchangeable
    max_parents: Mapping[str, int]

    @classmethod
    def of(cls, problem: Problem) -> "Background":
        names = problem.table.names
        pairs = combinations(range(len(names)), 2)
        settled = (frozenset((names[u], names[v])) for u, v in pairs if not _interchangeable(problem, u, v))
        limits = map(int, problem.constraints.max_parents)
        return cls(frozenset(settled), dict(zip(names, limits, strict=True)))


def _interchangeable(problem: Problem, u: int, v: int) -> bool:
    known, levels = problem.constraints, problem.table.levels
    if not all(known.allowed[a] >> b & 1 and not known.required[a] >> b & 1 for a, b in ((u, v), (v, u))):
        return False
    if (levels[u] is None) != (levels[v] is None) and not callable(problem.scoring.score):
        return False
    # An intervention on one end only tells the directions apart (Hauser and Bühlmann, 2012).
    first, second = (True if rows is None else rows for rows in (known.observed[u], known.observed[v]))
    return bool(known.log_prior[u, v] == known.log_prior[v, u] and np.all(first == second))


def equivalence_class(variables: Iterable[str], edges: Iterable[Edge], background: Background) -> CPDAG:
    """Direct the v-structures and settled edges of a DAG, then whatever follows from them.

    A parent limit that is the same for every variable directs nothing, because equivalent networks have the
    same in-degrees. Where limits differ, a variable that has reached its own takes no further parents.
    """
    variables, edges = tuple(variables), tuple(edges)
    graph = _PartlyDirected(variables, edges)
    for parent, child in edges:
        collides = graph.parents[child] - graph.adjacent[parent] - {parent}
        if collides or frozenset((parent, child)) in background.settled:
            graph.direct(parent, child)

    def is_full(variable: str) -> bool:
        return len(graph.into[variable]) >= background.max_parents.get(variable, len(variables))

    while forced := [(a, b) for a, b in edges if b in graph.loose[a] and (is_full(a) or graph.forces(a, b))]:
        for parent, child in forced:
            graph.direct(parent, child)
    return CPDAG(
        variables,
        directed=tuple((a, b) for a, b in edges if a in graph.into[b]),
        undirected=tuple((a, b) for a, b in edges if a in graph.loose[b]),
    )


class _PartlyDirected:
    """A DAG whose edges start loose, and are directed one by one."""

    def __init__(self, variables: tuple[str, ...], edges: tuple[Edge, ...]) -> None:
        self.parents = {v: {a for a, b in edges if b == v} for v in variables}
        self.adjacent = {v: self.parents[v] | {b for a, b in edges if a == v} for v in variables}
        self.loose = {v: set(self.adjacent[v]) for v in variables}
        self.into: dict[str, set[str]] = {v: set() for v in variables}

    def direct(self, parent: str, child: str) -> None:
        self.into[child].add(parent)
        self.loose[child].remove(parent)
        self.loose[parent].remove(child)

    def forces(self, a: str, b: str) -> bool:
        """Meek's (1995) four rules: would b → a lead to a cycle or to a new v-structure?"""
        into, adjacent, loose = self.into, self.adjacent, self.loose
        return bool(
            into[a] - adjacent[b]
            or any(a in into[c] for c in into[b])
            or any(c not in adjacent[d] for c, d in combinations(into[b] & loose[a], 2))
            or any((into[c] & loose[a]) - adjacent[b] for c in into[b] & adjacent[a])
        )
