"""From edge posteriors or a bootstrap table to a consensus network and a heat map."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..data.names import counted, position
from .structure import Edge, Structure
from .summary import table

if TYPE_CHECKING:
    from .pictures.canvas import Picture

DECIDED = 0.6  # an edge has an arrowhead when at least this share of its support points that way
ROUNDING = 1e-9
SLACK = 1e-3  # what a table may exceed 1 by, having been rounded in a file


@dataclass(eq=False, repr=False)
class Consensus(Structure):
    """The edges whose confidence reaches a threshold, as a DAG.

    Attributes:
        strengths: The confidence that each edge is there, in either direction.
        directions: The share of that confidence which points the way that the edge does.
        dropped: Edges that reach the threshold, but would close a cycle with stronger ones.
    """

    parents: dict[str, tuple[str, ...]]
    strengths: dict[Edge, float]
    directions: dict[Edge, float]
    dropped: tuple[Edge, ...]
    threshold: float

    @property
    def undirected(self) -> tuple[Edge, ...]:
        return tuple(edge for edge in self.edges if self.directions[edge] < DECIDED - ROUNDING)

    @property
    def measures(self) -> dict[str, dict[Edge, float]]:
        return {"strength": self.strengths, "direction": self.directions}

    @property
    def weights(self) -> dict[Edge, float]:
        return self.strengths

    @property
    def caption(self) -> str:
        return f"Consensus of the edges with confidence {self.threshold:g} or more"

    def as_dict(self) -> dict[str, Any]:
        return {
            "variables": self.variables,
            "edges": [list(edge) for edge in self.edges],
            "threshold": self.threshold,
            "strengths": [[*edge, self.strengths[edge]] for edge in self.edges],
            "directions": [[*edge, self.directions[edge]] for edge in self.edges],
            "undirected": [list(edge) for edge in self.undirected],
            "dropped": [list(edge) for edge in self.dropped],
        }

    def __repr__(self) -> str:
        loose = set(self.undirected)
        rows = [("From", "", "To", "Strength", "Direction")]
        for edge in sorted(self.edges, key=lambda edge: -self.strengths[edge]):
            numbers = f"{self.strengths[edge]:.3f}", f"{self.directions[edge]:.3f}"
            rows.append((edge[0], "--" if edge in loose else "->", edge[1], *numbers))
        lines = [
            f"{counted(len(self.parents), 'variable')}, {counted(len(self.edges), 'edge')}",
            self.caption,
        ]
        if self.edges:
            lines += ["", *table(rows)]
        lines += [f"Left out, since it would close a cycle: {a!r} -> {b!r}" for a, b in self.dropped]
        return "\n".join(lines)


def consensus(confidence: pd.DataFrame, threshold: float = 0.5) -> Consensus:
    """The network of the edges whose confidence, both directions together, is at least `threshold`.

    It is always acyclic. Edges with a decided direction go in first, the best supported first, and one that
    would close a cycle is dropped. The others then go in whichever way closes none.

    Args:
        confidence: The result of `edge_posteriors` or of `bootstrap`.
    """
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise ValueError(f"threshold must be a number from 0 to 1, not {threshold!r}.")
    names, arrows = arrow_matrix(confidence)
    either = arrows + arrows.T
    share = np.divide(arrows, either, out=np.zeros_like(arrows), where=either > 0)
    kept = (either >= threshold - ROUNDING) & (either > 0)
    undecided = np.maximum(share, share.T) < DECIDED - ROUNDING

    order = _cardinality_order(kept & undecided)
    pairs = [(v, u) if share[v, u] > 0.5 + SLACK else (u, v) for u, v in combinations(order, 2) if kept[u, v]]
    reaches = np.eye(len(names), dtype=bool)
    edges, dropped = [], []
    for u, v in sorted(pairs, key=lambda pair: (undecided[pair], -arrows[pair])):
        if reaches[v, u] and not undecided[u, v]:
            dropped.append((names[u], names[v]))
            continue
        parent, child = (v, u) if reaches[v, u] else (u, v)
        reaches |= np.outer(reaches[:, parent], reaches[child])
        edges.append((parent, child))
    edges.sort()
    return Consensus(
        parents={name: tuple(names[u] for u, v in edges if v == at) for at, name in enumerate(names)},
        strengths={(names[u], names[v]): min(float(either[u, v]), 1.0) for u, v in edges},
        directions={(names[u], names[v]): float(share[u, v]) for u, v in edges},
        dropped=tuple(dropped),
        threshold=float(threshold),
    )


def _cardinality_order(linked: np.ndarray) -> list[int]:
    """Maximum cardinality search. Directing a chordal graph along this order invents no v-structure."""
    order: list[int] = []
    for _ in linked:
        ties = linked[order].sum(axis=0)
        ties[order] = -1
        order.append(int(ties.argmax()))
    return order


def heat_map(confidence: pd.DataFrame) -> "Picture":
    """The confidence in each arrow from a row to a column, as a matplotlib figure."""
    from .pictures.heat import draw_heat_map

    return draw_heat_map(*arrow_matrix(confidence))


def edge_confidence(confidence: pd.DataFrame, edges: Iterable[Edge]) -> dict[Edge, float]:
    """The confidence that each edge is there, in either direction."""
    names, arrows = arrow_matrix(confidence)
    either = np.minimum(arrows + arrows.T, 1.0)
    return {edge: float(either[tuple(position(v, names, "The network") for v in edge)]) for edge in edges}


def arrow_matrix(confidence: pd.DataFrame) -> tuple[list[str], np.ndarray]:
    """The variables, and the confidence in each arrow [parent, child], from either kind of table."""
    frame = confidence if isinstance(confidence, pd.DataFrame) else pd.DataFrame()
    names, rows = [str(name) for name in frame.columns], [str(name) for name in frame.index]
    if names and sorted(names) == sorted(rows) and len(set(names)) == len(names):
        arrows = _shares(frame.iloc[[rows.index(name) for name in names]])
    elif {"from", "to", "strength", "direction"} <= set(names):
        names, arrows = _from_bootstrap(frame)
    else:
        raise ValueError(
            "Give a DataFrame of edge posteriors, with the same variables as its rows and its columns, or a "
            "bootstrap table, with the columns from, to, strength and direction."
        )
    if arrows.diagonal().any() or (arrows + arrows.T > 1 + SLACK).any():
        raise ValueError(
            "These are not probabilities of arrows: no variable may lead to itself, and the two directions "
            "of an edge may sum to 1 at most. Give the result of edge_posteriors or bootstrap."
        )
    return names, arrows


def _from_bootstrap(frame: pd.DataFrame) -> tuple[list[str], np.ndarray]:
    """An edge may be listed in both directions, or in one, which implies the other."""
    if frame[["from", "to"]].isna().to_numpy().any() or frame.duplicated(["from", "to"]).any():
        raise ValueError("Each row of a bootstrap table needs a pair of from and to that no other row has.")
    starts, ends = ([str(name) for name in frame[column]] for column in ("from", "to"))
    names = list(dict.fromkeys([*map(str, frame.attrs.get("variables", ())), *starts, *ends]))
    u, v = (pd.Index(names).get_indexer(pd.Index(column)) for column in (starts, ends))
    strength, direction = _shares(frame[["strength", "direction"]]).T
    arrows = np.zeros((len(names), len(names)))
    arrows[v, u] = strength * (1 - direction)
    arrows[u, v] = strength * direction
    return names, arrows


def _shares(frame: pd.DataFrame) -> np.ndarray:
    values = frame.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    if not ((values >= 0) & (values <= 1 + SLACK)).all():
        raise ValueError("Every confidence must be a number from 0 to 1. Fill or correct those that are not.")
    return np.minimum(values, 1.0)
