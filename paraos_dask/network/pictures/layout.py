"""Where a DAG's nodes go: the layered method of Sugiyama, Tagawa and Toda (1981).

Nodes are put in layers so that every edge leads down. An edge gets a waypoint in each layer that it passes.
Each layer is ordered for few crossings, then spaced for straight edges. Layering and spacing are linear
programs. Nothing is random, so a network always looks the same.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

Pair = tuple[int, int]

MOST_ABREAST = 9  # a layer with more nodes than this hands its leaves down
NODE_GAP, WAYPOINT_GAP = 16.0, 9.0
ORDERING_EFFORT = 40_000  # segments times sweeps


@dataclass(frozen=True)
class Layout:
    """Nodes keep their numbers, and waypoints are numbered after them."""

    layer: list[int]
    x: np.ndarray
    routes: list[list[int]]  # for each edge, the points from its parent to its child


def lay_out(widths: Sequence[float], edges: Sequence[Pair]) -> Layout:
    """Place nodes of these widths. Every node must have an edge."""
    layer = _layers(len(widths), edges)
    routes = []
    for parent, child in edges:
        passed = range(layer[parent] + 1, layer[child])
        routes.append([parent, *range(len(layer), len(layer) + len(passed)), child])
        layer.extend(passed)
    segments = [segment for route in routes for segment in pairwise(route)]
    return Layout(layer, _space(_order(layer, segments), segments, widths), routes)


def _differences(pairs: Sequence[Pair], size: int) -> sparse.csr_array:
    """The matrix that takes x to x[a] - x[b] for each pair (a, b)."""
    rows = np.repeat(np.arange(len(pairs)), 2)
    columns = np.array(pairs, int).ravel()
    return sparse.csr_array((np.tile([1.0, -1.0], len(pairs)), (rows, columns)), shape=(len(pairs), size))


def _layers(nodes: int, edges: Sequence[Pair]) -> list[int]:
    """Make the edges as short as can be. The matrix is totally unimodular, so the optimum is whole."""
    rises = _differences(edges, nodes)
    solved = linprog(1e-4 - rises.sum(axis=0), A_ub=rises, b_ub=-np.ones(len(edges)), method="highs-ds")
    layer = [round(value) for value in solved.x]
    leaves = sorted(set(range(nodes)) - {parent for parent, _ in edges})
    for depth in range(nodes):
        here = [leaf for leaf in leaves if layer[leaf] == depth]
        excess = max(Counter(layer)[depth] - MOST_ABREAST, 0)
        for leaf in (here[1::2] + here[::2])[:excess]:
            layer[leaf] += 1
    return layer


def _order(layer: list[int], segments: list[Pair]) -> list[list[int]]:
    """Sweep down and up from several starts, sorting by barycentre and swapping neighbours."""
    above: list[list[int]] = [[] for _ in layer]
    below: list[list[int]] = [[] for _ in layer]
    for upper, lower in segments:
        above[lower].append(upper)
        below[upper].append(lower)

    best: list[list[int]] = []
    fewest = np.inf
    sweeps = 8
    for start in range(np.clip(ORDERING_EFFORT // (sweeps * len(segments)), 1, 16)):
        rows = _depth_first(layer, above, below, start)
        place = {point: at for row in rows for at, point in enumerate(row)}
        for sweep in range(sweeps):
            sides = below if sweep % 2 else above
            for row in rows[::-1] if sweep % 2 else rows:
                movable = [point for point in row if sides[point]]
                ranked = iter(sorted(movable, key=lambda p: sum(place[q] for q in sides[p]) / len(sides[p])))
                row[:] = [next(ranked) if sides[point] else point for point in row]
                place.update((point, at) for at, point in enumerate(row))
            for row in rows + rows[::-1]:
                _swap_neighbours(row, place, above, below)
            crossings = sum(_crossings(row, place, below) for row in rows)
            if crossings < fewest:
                best, fewest = [list(row) for row in rows], crossings
            if not fewest:
                return best
    return best


def _depth_first(
    layer: list[int], above: list[list[int]], below: list[list[int]], start: int
) -> list[list[int]]:
    """A first order, which keeps each connected part together."""
    rows: list[list[int]] = [[] for _ in range(max(layer) + 1)]
    seen: set[int] = set()
    stack = [*reversed(range(len(layer))), start % len(layer)]
    while stack:
        if (point := stack.pop()) not in seen:
            seen.add(point)
            rows[layer[point]].append(point)
            stack += above[point][::-1] + below[point][::-1]
    return rows


def _swap_neighbours(row: list[int], place: dict[int, int], *sides: list[list[int]]) -> None:
    for at in [*range(len(row) - 1), *reversed(range(len(row) - 2))]:
        a, b = row[at], row[at + 1]
        ends = ((place[p], place[q]) for side in sides for p in side[a] for q in side[b])
        if sum((p > q) - (p < q) for p, q in ends) > 0:
            row[at], row[at + 1], place[a], place[b] = b, a, at + 1, at


def _crossings(row: list[int], place: dict[int, int], below: list[list[int]]) -> int:
    ends = np.array([end for point in row for end in sorted(place[lower] for lower in below[point])])
    return int(np.triu(ends[:, None] > ends).sum())


def _space(rows: list[list[int]], segments: list[Pair], widths: Sequence[float]) -> np.ndarray:
    """Minimise the sideways run of the edges, and a little the width, with neighbours kept apart."""
    nodes, points = len(widths), sum(map(len, rows))
    half = np.concatenate([np.add(widths, NODE_GAP), np.full(points - nodes, WAYPOINT_GAP)]) / 2
    neighbours = [pair for row in rows for pair in pairwise(row)]
    apart, runs = _differences(neighbours, points), _differences(segments, points)
    stiffness = [(1.0, 1.5, 3.0)[(a >= nodes) + (b >= nodes)] for a, b in segments]
    slack = -sparse.eye_array(len(segments))
    solved = linprog(
        np.concatenate([-0.4 * apart.sum(axis=0), stiffness]),
        A_ub=sparse.block_array([[apart, None], [runs, slack], [-runs, slack]]),
        b_ub=np.concatenate([-(abs(apart) @ half), np.zeros(2 * len(segments))]),
    )
    x = solved.x[:points]

    # The optimum leaves a node level with one of its neighbours. Centre it among them where there is room.
    for row in rows + rows[::-1]:
        for at, point in enumerate(row):
            if point < nodes:
                others = [b if a == point else a for a, b in segments if point in (a, b)]
                low = x[row[at - 1]] + half[row[at - 1]] + half[point] if at else -np.inf
                high = x[row[at + 1]] - half[row[at + 1]] - half[point] if at + 1 < len(row) else np.inf
                x[point] = np.clip(np.median(x[others]), low, high)
    return x - (x - half).min()
