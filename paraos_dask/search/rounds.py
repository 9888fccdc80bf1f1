"""Rounds of growing effort that find a good network, and the bounds to prove it.

Each round builds estimates, and sweeps the lattice as one thin block under a beam. If nothing that the
beam left out could win, that sweep was the whole Q-phase. Otherwise the next round, or the sweep over
many blocks, starts from a better network, tighter bounds and fewer candidates.
"""

import time
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..lattice.subsets import sizes, subset_of
from .bounds import NO_CLUSTERS, Bounds, Estimate, bounds_from, estimate_after, paid, pattern_table, viable
from .candidates import Candidates
from .dense import SECONDS_PER_FAMILY
from .forest import plant, undominated
from .grouping import affinity, groupings
from .merging import merged_grouping
from .spreading import spread
from .thin import Guide, States, root_state, solve_thin, thin_seconds

CANDIDATE_BYTES = 110  # while a round sorts, projects and plants them
_SECONDS_PER_CANDIDATE = 3e-7
_WORTH = 0.3  # a round may cost this share of the sweep that it tries to avoid
_LP_CANDIDATES = 200_000
_MERGING_BITS = 22  # from here a round is long enough to pay for the dearer kind of grouping
_MERGING_CANDIDATES = 50_000
_PATIENCE_SECONDS = 10.0  # longer than compiling takes
_WIDEST = 1 << 18
_SMALL_TABLE_BITS = 15  # such a table is done before a thread has started


class Effort(NamedTuple):
    table_bits: int
    estimates: int
    beam: int
    lp_seconds: float = 0.0


LADDER = (
    Effort(13, 2, 1 << 7),
    Effort(17, 2, 1 << 10),
    Effort(20, 2, 1 << 13, 0.3),
    Effort(22, 3, 1 << 16, 3.0),
    Effort(24, 3, 1 << 18, 20.0),
)
_GLANCE = Effort(13, 1, 1 << 8)


class Findings(NamedTuple):
    """What the rounds so far have shown."""

    candidates: Candidates  # those that may be in a network as good as the best one found
    order: np.ndarray  # of that network; empty before the first round
    gain: int
    ceiling: int  # no network gains more
    clusters: np.ndarray = NO_CLUSTERS
    bounds: Bounds | None = None
    undecided: np.ndarray = NO_CLUSTERS  # by variable: how evenly it splits the live subsets of each size

    @classmethod
    def at_first(cls, candidates: Candidates) -> "Findings":
        return cls(candidates, np.empty(0, np.int64), 0, int(candidates.best().sum()))

    @property
    def proven(self) -> bool:
        return len(self.order) > 0 and self.ceiling <= self.gain


def dense_seconds(variables: int) -> float:
    """Roughly the processor time of a sweep that prunes nothing."""
    return float(SECONDS_PER_FAMILY * variables * 2.0**variables)


def efforts_for(candidates: Candidates, memory: int) -> list[Effort]:
    """The rounds that are worth trying on these candidates, and that fit in memory."""
    variables, overhead = candidates.variables, _SECONDS_PER_CANDIDATE * len(candidates.masks)

    def table_seconds(effort: Effort) -> float:
        tables = effort.estimates * variables / effort.table_bits
        return tables * dense_seconds(min(effort.table_bits, variables))

    def seconds(effort: Effort) -> float:
        return 1e-3 + table_seconds(effort) + 0.5 * effort.beam * variables * thin_seconds(candidates)

    efforts = [
        effort
        for effort in LADDER
        if overhead + seconds(effort) < _WORTH * dense_seconds(variables)
        and 100 * effort.estimates << effort.table_bits < memory
    ]
    if efforts:
        # The last round spends what is left on its beam, which costs little more where it is not needed.
        beam = int(2 * _WORTH * dense_seconds(variables) / (variables * thin_seconds(candidates)))
        efforts[-1] = efforts[-1]._replace(
            beam=max(min(beam, 8 * efforts[-1].beam, _WIDEST), efforts[-1].beam)
        )
    # Where the candidates cost more than the next round's tables, those may as well come now.
    return [effort for effort, after in pairwise(efforts) if table_seconds(after) > overhead] + efforts[-1:]


def backtrack(states: States) -> np.ndarray:
    """Equation 2: the order that leads to the last state, from states that are sorted by size."""
    ends = np.cumsum(np.bincount(sizes(states.subsets)))
    order, subset = [], states.subsets[-1]
    for start, end in zip(ends[-2::-1], ends[:0:-1], strict=True):
        order.append(int(states.sinks[start + np.argmax(states.subsets[start:end] == subset)]))
        subset ^= np.int64(1) << order[-1]
    return np.array(order[::-1])


def _singly(candidates: Candidates, clusters: np.ndarray, duals: np.ndarray) -> Estimate:
    tables = [np.array([0, best]) for best in paid(candidates, clusters, duals).best()]
    return Estimate([[variable] for variable in range(candidates.variables)], tables, duals)


def _without_hopeless(
    candidates: Candidates, estimates: list[Estimate], clusters: np.ndarray, gain: int
) -> Candidates:
    if not gain:
        return candidates
    return candidates.where(
        reduce(np.logical_and, (viable(candidates, e, clusters, gain) for e in estimates))
    )


def _undecided(states: States, variables: int) -> np.ndarray:
    subsets = states.subsets[:: len(states.subsets) // 4096 + 1]
    _, starts, counts = np.unique(sizes(subsets), return_index=True, return_counts=True)
    holds = np.add.reduceat(subsets[:, None] >> np.arange(variables) & 1, starts)
    return (holds * (1 - holds / counts[:, None])).sum(axis=0)


def _groupings(candidates: Candidates, effort: Effort, stop: np.ndarray) -> list[list[list[int]]]:
    def search(part: Candidates) -> tuple[np.ndarray, int]:
        found = advance(Findings.at_first(part), _GLANCE, stop)
        return found.order, found.gain

    size, weights = min(effort.table_bits, candidates.variables), affinity(candidates)
    merging = effort.table_bits >= _MERGING_BITS and len(candidates.masks) < _MERGING_CANDIDATES
    found = groupings(weights, size, effort.estimates - merging)
    return [merged_grouping(candidates, weights, size, search, stop), *found] if merging else found


def _estimates(
    candidates: Candidates,
    effort: Effort,
    clusters: np.ndarray,
    duals: np.ndarray,
    stop: np.ndarray,
    threads: int,
) -> list[Estimate]:
    """For each grouping, plain tables and, given duals, charged ones: neither is always the tighter."""
    plans, jobs = [], []
    for groups in _groupings(candidates, effort, stop):
        for charges in (0 * duals, duals)[: 1 + bool(len(duals))]:
            for group in groups:  # its table bans the cycles within it, so only other clusters are charged
                charges = np.where(clusters & ~subset_of(group), charges, 0)
            charged = paid(candidates, clusters, charges).by_gain(threads)
            plans.append((groups, charges))
            jobs += [(charged, group) for group in groups]
    threads = threads if effort.table_bits > _SMALL_TABLE_BITS else candidates.worth(threads)
    tables = iter(spread(lambda job: pattern_table(*job, stop), jobs, threads))
    return [Estimate(groups, [next(tables) for _ in groups], charges) for groups, charges in plans]


def _beam_search(
    known: Findings, estimates: list[Estimate], widest: int, stop: np.ndarray, threads: int
) -> Findings:
    """Sweep under narrow beams first: the better network that each may find prunes the next."""
    bounds, variables = bounds_from(estimates[1:], known.clusters), known.candidates.variables
    candidates, order, gain = known.candidates, known.order, known.gain
    ceiling = min(known.ceiling, int(estimate_after(bounds, np.zeros(1, np.int64))[0]))
    forest = None
    beams = [beam for beam in (widest >> 8, widest >> 4) if beam >= 256] + [widest]
    if not gain and beams[0] * thin_seconds(candidates) > 5e-4:
        beams.insert(0, 16)  # until some network is known, every search of a tree runs to its end
    for beam in beams:
        candidates = _without_hopeless(candidates, estimates, known.clusters, gain)
        if forest is None or len(candidates.masks) < 0.9 * len(forest.nodes):
            forest = plant(candidates, stop, threads)
        start = time.perf_counter()
        swept = solve_thin(Guide(forest, bounds, gain), root_state(), -1, 1 << 62, beam, stop, threads)
        if swept is None:
            return known
        states = swept.states
        if sizes(states.subsets[-1:])[0] == variables:
            order, gain = backtrack(states), int(states.values[-1])
        ceiling = min(ceiling, max(swept.dropped, gain))
        if ceiling <= gain:
            break
        spent = threads * (time.perf_counter() - start)
        if len(candidates.masks) > _LP_CANDIDATES and spent > max(
            _WORTH * dense_seconds(variables), _PATIENCE_SECONDS
        ):
            # So weak a bound makes each search of a tree long, and a sweep without it is the cheaper.
            return Findings(candidates, order, gain, ceiling, known.clusters)
        if beam == beams[-1] and 5 * len(states.subsets) < widest * variables:
            beams.append(4 * beam)  # it was full at few sizes, so a wider one is cheap, and may be the proof
    return Findings(candidates, order, gain, ceiling, known.clusters, bounds, _undecided(states, variables))


def advance(known: Findings, effort: Effort, stop: np.ndarray, threads: int = 1) -> Findings:
    """One round. Once `stop` is set, what it returns means nothing."""
    candidates, few = known.candidates.by_gain(threads), len(known.candidates.masks) < _LP_CANDIDATES
    if few and not len(known.order):
        forest = plant(candidates, threads=threads)
        candidates = forest.candidates.where(undominated(forest)).by_gain(threads)
    clusters = duals = NO_CLUSTERS
    if few and effort.lp_seconds:
        from .relaxation import cluster_duals

        clusters, duals = cluster_duals(*candidates, known.clusters, effort.lp_seconds, lambda: bool(stop[0]))
    # With every variable in a group of its own, the test of candidates is the one by reduced cost.
    estimates = [_singly(candidates, clusters, duals)]
    candidates = _without_hopeless(candidates, estimates, clusters, known.gain)
    estimates += _estimates(candidates, effort, clusters, duals, stop, threads)
    if stop[0]:
        return known
    return _beam_search(
        known._replace(candidates=candidates, clusters=clusters), estimates, effort.beam, stop, threads
    )
