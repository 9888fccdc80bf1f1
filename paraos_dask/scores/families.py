"""Local scores under the user's constraints, as gains in fixed point.

Integer gains make every sum exact, in any order. Each edge also costs a few parts in 10¹² of the whole
score, fixed by its two column numbers. That separates networks that tie, such as Markov-equivalent
ones, so the optimum is one network however the search is divided. It favours fewer edges, and edges
from earlier columns to later ones.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.problem import Problem
from ..lattice.subsets import members, rename, subset_of
from .registry import scorers
from .walk import GAIN_LIMIT, Blocks, Rules, Scratch, Sets, scratch_for

_TIE_SPREAD = 1 << 18
_SCRAMBLE = np.random.RandomState(2011).randint(_TIE_SPREAD, size=(64, 64), dtype=np.int64)
TIE_BREAKS = _SCRAMBLE + _TIE_SPREAD * (1 + np.tri(64, dtype=np.int64))  # [parent, child]

NO_SETS = Sets(np.empty(0, np.int64), np.empty(0, np.int64))
_NO_TABLE = np.empty(0)
_GO_ON = np.zeros(1, np.int64)
_BATCH = 1 << 15
_MOST_HEADROOM = 2.0**34
MOST_BLOCK_BITS = 20

# Fresh pages cost more than a small walk does, so each finished walk hands its memory on.
_idle_memory: list[tuple[Scratch, Sets, Blocks]] = []


def _new_memory() -> tuple[Scratch, Sets, Blocks]:
    found = Sets(*np.empty((2, (1 << MOST_BLOCK_BITS) + _BATCH), np.int64))
    return scratch_for(MOST_BLOCK_BITS), found, Blocks(np.empty(_BATCH, np.int64), *np.empty((2, _BATCH)))


def unscored(masks: Sequence[int] | np.ndarray) -> Blocks:
    """Blocks about which nothing is known yet."""
    return Blocks(np.asarray(masks, np.int64), np.full(len(masks), np.nan), np.full(len(masks), np.inf))


@dataclass(frozen=True)
class Family:
    """The parents that one child may have."""

    options: tuple[int, ...]  # optional parents by position, least useful first
    required: tuple[int, ...]
    spare: int  # how many optional parents it may take
    baseline: float  # the score with the required parents alone, without edge priors


class LocalScores:
    """The score of any family of one problem."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.scorers = scorers(problem)
        columns, levels = problem.table.columns, problem.table.levels
        self.constant = {
            v for v, column in enumerate(columns) if len(column) and column.min() == column.max()
        }
        self._inert = {v for v in self.constant if levels[v] is None}  # no density, so no part in any score

    def scored_parents(self, child: int, parents: Sequence[int]) -> list[int]:
        """Those of the parents that the score looks at."""
        parents = [] if child in self._inert else [parent for parent in parents if parent not in self._inert]
        if refused := set(parents) - set(self.scorers[child].options(child, parents)):
            names = self.problem.table.names
            raise ValueError(
                f"The edge {names[min(refused)]!r} -> {names[child]!r} cannot be scored: "
                "a discrete variable takes discrete parents only."
            )
        return parents

    def of_subsets(self, child: int, parents: Sequence[int], subsets: Sequence[Sequence[int]]) -> np.ndarray:
        """The child's score, without edge priors, given each of some subsets of `parents`."""
        if child in self._inert:
            return np.zeros(len(subsets))
        parents = self.scored_parents(child, parents)
        blocks = unscored([subset_of(i for i, u in enumerate(parents) if u in subset) for subset in subsets])
        nothing = np.zeros(len(parents) + 1, np.int64)
        rules = Rules(len(parents), 0, 0, 0, 0.0, 0.0, nothing, nothing)
        for _ in self.walk(child, self.scorers[child].state(child, parents), rules, NO_SETS, blocks):
            pass
        return blocks.scores

    def of(self, child: int, parents: Sequence[int]) -> tuple[float, dict[int, float]]:
        """A family's score with its edge priors, and the score lost without each parent."""
        subsets = [parents, *([u for u in parents if u != dropped] for dropped in parents)]
        prior = self.problem.constraints.log_prior[:, child]
        whole, *smaller = (
            float(score) + math.fsum(prior[u] for u in subset)
            for score, subset in zip(self.of_subsets(child, parents, subsets), subsets, strict=True)
        )
        return whole, {parent: whole - score for parent, score in zip(parents, smaller, strict=True)}

    def family(self, child: int) -> Family:
        constraints, scorer = self.problem.constraints, self.scorers[child]
        required = members(constraints.required[child])
        spare = constraints.max_parents[child] - len(required)
        allowed = members(constraints.allowed[child] & ~constraints.required[child])
        allowed = [u for u in allowed if u not in self.constant and child not in self.constant and spare > 0]
        options = scorer.rank(child, scorer.options(child, allowed))
        baseline = float(self.of_subsets(child, required, [required])[0])
        if baseline == -math.inf:
            baseline = scorer.stand_in(child)
        if not math.isfinite(baseline):
            raise ValueError(
                f"{self.problem.table.names[child]!r} has no finite score "
                + ("with its required parents" if required else "even without parents")
                + ": too few rows vary, or the family fits exactly."
            )
        return Family(tuple(options), tuple(required), min(spare, len(options)), baseline)

    def scale(self, families: Sequence[Family]) -> float:
        """Gain units per unit of score: the largest power of two at which no sum of gains overflows."""
        headroom = sum(
            self.scorers[v].headroom(v, family.baseline)
            for v, family in enumerate(families)
            if family.options
        )
        headroom += np.maximum(self.problem.constraints.log_prior, 0).sum() + 1.0
        if not headroom < _MOST_HEADROOM:
            raise ValueError(
                f"The scores span about {headroom:.0e}, too much to compare networks exactly. In place of "
                "a huge score or prior, use -inf, or required or forbidden edges."
            )
        return 2.0 ** math.floor(math.log2(GAIN_LIMIT / headroom))

    def prepare(self, child: int, family: Family, scale: float, block_bits: int) -> tuple[Any, Rules]:
        """The state and rules for walking the child's parent sets."""
        required = self.scored_parents(child, family.required)
        options = np.array(family.options, np.int64)
        weights = np.zeros(len(options) + len(required) + 1, np.int64)
        prior = np.maximum(self.problem.constraints.log_prior[options, child] * scale, -GAIN_LIMIT)
        weights[: len(options)] = prior.astype(np.int64) - TIE_BREAKS[options, child]
        favoured = np.cumsum(np.maximum(weights, 0))
        bonus = np.concatenate([[0], np.where(favoured > 0, favoured, np.maximum.accumulate(weights))])
        required_bits = (1 << len(required)) - 1 << len(options)
        limit, bits = family.spare + len(required), min(block_bits, len(options), MOST_BLOCK_BITS)
        rules = Rules(len(options), required_bits, limit, bits, family.baseline, scale, weights, bonus)
        return self.scorers[child].state(child, [*family.options, *required]), rules

    def walk(
        self,
        child: int,
        state: Any,
        rules: Rules,
        known: Sets,
        blocks: Blocks,
        every: np.ndarray = _NO_TABLE,
        stop: np.ndarray = _GO_ON,
    ) -> Iterator[tuple[Sets, Blocks, int]]:
        """Walk the blocks in batches, yielding candidates, the next level's blocks and the sets scored."""
        kernel: Callable[..., int] = self.scorers[child].walk
        try:
            memory = _idle_memory.pop()
        except IndexError:
            memory = _new_memory()
        scratch, found, opened = memory
        while len(blocks.masks) and not stop[0]:
            done = kernel(state, rules, known, blocks, scratch, found, opened, every, stop)
            kept, queued, scored = scratch.tally.tolist()
            blocks = Blocks(*(array[done:] for array in blocks))
            sets = Sets(*(array[:kept].copy() for array in found))
            yield sets, Blocks(*(array[:queued].copy() for array in opened)), scored
        _idle_memory.append(memory)


def candidates_of(family: Family, found: Sets) -> Sets:
    """All of a child's candidates by column number, from those that the walk found by position."""
    masks = rename(np.append(found.masks, 0), family.options) | subset_of(family.required)
    return Sets(masks, np.append(found.gains, 0))
