"""The cluster relaxation (Jaakkola et al. 2010; Cussens 2011), solved for its duals.

Give each cluster C a dual y >= 0, and add it to the gain of every member's parent sets that avoid C. A
network collects each dual at least once, so its gain is at most the sum of each variable's best raised
gain, less the sum of the duals. That holds for any duals: the floating-point work here decides only how
tight the bound is.

Inside, a candidate's *cost* is what it gains less than its variable's best, and the *loss* is the bound
on a network's total cost.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..jit import kernel
from .cuts import first_clusters, violated_clusters

_SAMPLE = 20_000  # candidates in the greedy ascent
_FIRST_LOSS = 1000.0  # sets the unit of cost, so that tolerances mean the same for every score
_TOLERANCE = 1e-6
_NEAR = 0.5  # a reduced cost below this earns a column its place
_ENTERING = 8  # columns for each variable in a round
_IDLE_ROUNDS = 3
_BLOCK = 1024
_MOST_DUAL = 0.999 * 2.0**60


class _Duals(NamedTuple):
    loss: float
    clusters: np.ndarray
    values: np.ndarray


def cluster_duals(
    start: np.ndarray,
    masks: np.ndarray,
    gains: np.ndarray,
    clusters: np.ndarray,
    effort: float,
    interrupted: Callable[[], bool],
) -> tuple[np.ndarray, np.ndarray]:
    """Clusters and positive whole duals that make the bound as tight as `effort` CPU seconds allow.

    Variable v has the candidates `start[v]:start[v + 1]`, by falling gain. `clusters` are worth trying
    first. The duals sum to less than 2**60, and are empty if the best candidates are acyclic. They come
    from inside the optimal face, which gives the same bound as a vertex and prunes more.
    """
    network = np.empty(len(start) - 1, np.int64)
    if not _any_network(start, masks, network):
        raise ValueError("The candidate parent sets hold no acyclic network. Relax the constraints.")
    sample = np.union1d(np.append(start[:-1], network), np.arange(0, len(masks), len(masks) // _SAMPLE + 1))
    sample_start = np.searchsorted(sample, start)
    costs = (np.repeat(gains[start[:-1]], np.diff(sample_start)) - gains[sample]).astype(float)
    pool, duals = first_clusters(sample_start, masks[sample], costs)
    if not len(pool):
        return pool, np.empty(0, np.int64)

    unit = duals.sum() / _FIRST_LOSS
    program = _Program(start, masks, gains, unit, network)
    first, columns = program.price(pool, duals / unit)
    program.add_columns(np.setdiff1d(np.append(columns, sample[costs <= 0]), network))
    everything = np.bitwise_or.reduce(1 << np.arange(len(network)))
    program.add_clusters(np.setdiff1d(np.append(pool, clusters & everything), [0]))
    best = first if first.loss > 0 else _Duals(0.0, pool[:0], duals[:0])
    best, finished = _tighten(program, best, effort, interrupted)
    if finished and not interrupted():
        best = _centred(program, best)

    # The bound is convex in the duals, so shrinking them leaves it no worse than with none.
    whole = np.rint(best.values * min(unit, _MOST_DUAL / max(best.values.sum(), 1.0))).astype(np.int64)
    return best.clusters[whole > 0], whole[whole > 0]


def _tighten(
    program: "_Program", best: _Duals, effort: float, interrupted: Callable[[], bool]
) -> tuple[_Duals, bool]:
    """Add clusters and candidates by turns. Returns the best duals, and whether nothing was left to add.

    Either kind is dropped only after a record bound or objective, so the rounds cannot cycle.
    """
    deadline, highest = np.inf, -np.inf
    while time.thread_time() < deadline and not interrupted():
        if program.solve():
            latest, columns = program.price(*program.binding())
            priced = latest.loss > program.objective - 10 * _TOLERANCE
            cuts = violated_clusters(*program.support(), latest.clusters, priced)
            if latest.loss > best.loss + _TOLERANCE or program.objective > highest + _TOLERANCE:
                program.drop_idle()
            highest = max(highest, program.objective)
            if latest.loss >= best.loss:
                best = latest
            if not len(cuts) and (priced or not len(columns)):
                return best, True
            program.add_columns(columns)
            program.add_clusters(cuts)
        elif not program.paused():
            break
        # The first round is free, since it may have had to compile the kernels.
        deadline = min(deadline, time.thread_time() + effort)
    return best, False


def _centred(program: "_Program", vertex: _Duals) -> _Duals:
    """Equally good duals from inside the optimal face, where far fewer candidates tie for best.

    An interior-point solve sees only the cheaper candidates, so go towards its answer just as far as
    the others allow.
    """
    program.add_columns(program.price(vertex.clusters, vertex.values, np.inf)[1])
    if not program.solve_inside():
        return vertex
    central, values = program.binding(10 * _TOLERANCE)
    clusters, places = np.unique(np.append(vertex.clusters, central), return_inverse=True)
    for share in 0.5 ** np.arange(8):
        duals = np.bincount(places, np.append((1 - share) * vertex.values, share * values))
        mixed, _ = program.price(clusters, duals)
        if mixed.loss > vertex.loss - 100 * _TOLERANCE and duals.sum() * program.unit < _MOST_DUAL:
            return mixed
    return vertex


class _Program:
    """The LP over some candidates and clusters. It always holds `network`, and so is feasible."""

    def __init__(
        self, start: np.ndarray, masks: np.ndarray, gains: np.ndarray, unit: float, network: np.ndarray
    ) -> None:
        import highspy

        self.start, self.masks, self.gains, self.unit = start, masks, gains, unit
        self.n = n = len(network)
        self.columns = self.owners = self.clusters = self.column_idle = self.row_idle = np.empty(0, np.int64)
        self.present = np.zeros(len(masks), bool)
        self.highs = highspy.Highs()
        self.highs.setOptionValue("output_flag", False)
        self.highs.setOptionValue("threads", 1)
        self.highs.setOptionValue("presolve", "off")
        self.highs.setOptionValue("simplex_scale_strategy", 0)
        self.highs.addRows(n, np.ones(n), np.ones(n), *_sparse(np.zeros((n, 0), bool)))
        self.add_columns(network)
        self.used, self.weights = network, np.ones(n)

    def add_columns(self, columns: np.ndarray) -> None:
        """Each has the upper bound 1, which lets the dual simplex method go on from its last basis."""
        count = len(columns)
        owners = np.searchsorted(self.start, columns, "right") - 1
        costs = (self.gains[self.start[owners]] - self.gains[columns]) / self.unit
        covered = _covers(owners[:, None], self.masks[columns, None], self.clusters)
        matrix = np.hstack([owners[:, None] == np.arange(self.n), covered])
        self.highs.addCols(count, costs, np.zeros(count), np.ones(count), *_sparse(matrix))
        self.present[columns] = True
        self.columns, self.owners = np.append(self.columns, columns), np.append(self.owners, owners)
        self.column_idle = np.append(self.column_idle, np.zeros_like(columns))

    def add_clusters(self, clusters: np.ndarray) -> None:
        count = len(clusters)
        matrix = _covers(self.owners, self.masks[self.columns], clusters[:, None])
        self.highs.addRows(count, np.ones(count), np.full(count, np.inf), *_sparse(matrix))
        self.clusters = np.append(self.clusters, clusters)
        self.row_idle = np.append(self.row_idle, np.zeros_like(clusters))

    def solve(self) -> bool:
        """Run for a second at most, and say whether that reached the optimum."""
        self.highs.setOptionValue("time_limit", self.highs.getRunTime() + 1)
        if self.highs.run().name == "kError":
            # HiGHS refuses a number of threads other than that of the caller's own earlier solves.
            self.highs.setOptionValue("threads", 0)
            self.highs.run()
        if self.highs.getModelStatus().name != "kOptimal":
            return False
        solution = self.highs.getSolution()
        self.objective, self.duals = self.highs.getObjectiveValue(), np.array(solution.row_dual[self.n :])
        weights = np.array(solution.col_value)
        used = np.flatnonzero(weights > _TOLERANCE**2)
        used = used[np.argsort(self.columns[used])]
        self.used, self.weights = self.columns[used], weights[used]
        self.row_idle = (self.row_idle + 1) * (np.array(solution.row_value[self.n :]) > 1 + _TOLERANCE)
        self.column_idle = (self.column_idle + 1) * (np.array(solution.col_dual) > _NEAR)
        self.column_idle[: self.n] = 0
        return True

    def solve_inside(self) -> bool:
        """Solve again by an interior-point method, for its duals only. Those of slack clusters are zero."""
        self._drop_clusters(self.row_idle > 0)
        self.highs.setOptionValue("solver", "ipm")
        self.highs.setOptionValue("run_crossover", "off")
        return self.solve()

    def paused(self) -> bool:
        return self.highs.getModelStatus().name == "kTimeLimit"

    def binding(self, least: float = _TOLERANCE**2) -> tuple[np.ndarray, np.ndarray]:
        """The clusters with a positive dual, and those duals."""
        positive = self.duals > least
        return self.clusters[positive], self.duals[positive]

    def support(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The candidates with a positive weight: their starts, masks and weights."""
        return np.searchsorted(self.used, self.start), self.masks[self.used], self.weights

    def _drop_clusters(self, idle: np.ndarray) -> None:
        self.highs.deleteRows(idle.sum(), np.flatnonzero(idle).astype(np.int32) + self.n)
        self.clusters, self.row_idle = self.clusters[~idle], self.row_idle[~idle]

    def drop_idle(self) -> None:
        self._drop_clusters(self.row_idle >= _IDLE_ROUNDS)
        idle = self.column_idle >= _IDLE_ROUNDS
        self.highs.deleteCols(idle.sum(), np.flatnonzero(idle).astype(np.int32))
        self.present[self.columns[idle]] = False
        self.columns, self.owners = self.columns[~idle], self.owners[~idle]
        self.column_idle = self.column_idle[~idle]

    def price(
        self, clusters: np.ndarray, duals: np.ndarray, margin: float = _NEAR
    ) -> tuple[_Duals, np.ndarray]:
        """The loss that these duals prove over all candidates, and the absent candidates worth adding."""
        chosen, costs = np.full((self.n, _ENTERING), -1), np.full((self.n, _ENTERING), np.inf)
        least, block = np.full(self.n, np.inf), np.empty(_BLOCK)
        _price(
            self.start,
            self.masks,
            self.gains,
            self.present,
            clusters,
            duals * self.unit,
            block,
            chosen,
            costs,
            least,
        )
        loss = np.minimum(least, costs[:, 0]).sum() / self.unit + duals.sum()
        return _Duals(loss, clusters, duals), chosen[costs < least[:, None] + margin * self.unit]


def _covers(owners: np.ndarray, masks: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Whether the variable is in the cluster, and none of its parents is."""
    return (clusters & (masks | 1 << owners)) == 1 << owners


def _sparse(matrix: np.ndarray) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """The rows of a Boolean matrix, compressed as HiGHS takes them."""
    rows, places = np.divmod(np.flatnonzero(matrix), max(matrix.shape[1], 1))
    starts = np.searchsorted(rows, np.arange(len(matrix)))
    return len(places), starts.astype(np.int32), places.astype(np.int32), np.ones(len(places))


@kernel
def _any_network(start: np.ndarray, masks: np.ndarray, network: np.ndarray) -> bool:
    """Choose a candidate for each variable without a cycle, if that can be done."""
    placed = count = 0
    for _ in range(len(network)):
        for v in range(len(network)):
            if not placed >> v & 1:
                for i in range(start[v], start[v + 1]):
                    if masks[i] & ~placed == 0:
                        network[v] = i
                        placed |= 1 << v
                        count += 1
                        break
    return count == len(network)


@kernel
def _price(
    start: np.ndarray,
    masks: np.ndarray,
    gains: np.ndarray,
    present: np.ndarray,
    clusters: np.ndarray,
    duals: np.ndarray,
    block: np.ndarray,
    chosen: np.ndarray,
    costs: np.ndarray,
    least: np.ndarray,
) -> None:
    """Lower each cost by the duals it collects, a cached block at a time.

    `least[v]` gets the lowest among the candidates present. `chosen[v]` and `costs[v]` get the cheapest
    of the others, in order.
    """
    last = chosen.shape[1] - 1
    for v in range(len(start) - 1):
        top = gains[start[v]]
        for first in range(start[v], start[v + 1], len(block)):
            size = min(len(block), start[v + 1] - first)
            some_masks, some_gains = masks[first:], gains[first:]
            for i in range(size):
                block[i] = top - some_gains[i]
            for c in range(len(clusters)):
                cluster, dual = clusters[c], duals[c]
                if cluster >> v & 1:
                    for i in range(size):
                        block[i] -= dual if some_masks[i] & cluster == 0 else 0.0
            for i in range(size):
                if present[first + i]:
                    least[v] = min(least[v], block[i])
                elif block[i] < costs[v, last]:
                    k = last
                    while k and block[i] < costs[v, k - 1]:
                        costs[v, k], chosen[v, k] = costs[v, k - 1], chosen[v, k - 1]
                        k -= 1
                    costs[v, k], chosen[v, k] = block[i], first + i
