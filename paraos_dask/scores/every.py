"""The score of every family, none pruned, as a table indexed by the subsets of a child's options."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ..data.problem import Problem
from ..lattice.subsets import members
from .families import NO_SETS, Family, LocalScores, unscored

_PART_BITS = 16  # tables are filled in parts that stay in cache
_DIFFERENCES = ("bdeu", "bic", "aic", "qnml")


def count_sets(family: Family) -> int:
    return sum(math.comb(len(family.options), size) for size in range(family.spare + 1))


def part_of(family: Family, bits: int, index: int) -> Family:
    """The family whose table is part `index` of this one's, in parts of 2^bits entries."""
    taken = [family.options[bits + position] for position in members(index)]
    return Family(family.options[:bits], (*family.required, *taken), family.spare - len(taken), 0.0)


def every_score(scores: LocalScores, child: int, family: Family, stop: np.ndarray) -> np.ndarray:
    """The table, without edge priors. Sets that are too large, or must never be chosen, score -inf."""
    table, bits = np.full(1 << len(family.options), -np.inf), min(len(family.options), _PART_BITS)
    for index, entries in enumerate(table.reshape(-1, 1 << bits)):
        part = part_of(family, bits, index)
        if part.spare >= 0 and not stop[0]:
            state, rules = scores.prepare(child, part, 0.0, bits)  # no scale, as no gains are formed
            for _ in scores.walk(child, state, rules, NO_SETS, unscored([0]), entries, stop):
                pass
    return table


def _subset_sums(terms: np.ndarray) -> np.ndarray:
    sums = np.zeros(1)
    for term in terms:
        sums = np.concatenate([sums, sums + term])
    return sums


def add_prior(table: np.ndarray, family: Family, log_prior: np.ndarray, none: float) -> None:
    """Add each optional parent's prior, take off the baseline, and set sets that cannot be to `none`."""
    prior, bits = log_prior[list(family.options)], min(len(family.options), _PART_BITS)
    low, high = _subset_sums(prior[:bits]) - family.baseline, _subset_sums(prior[bits:])
    sizes = np.bitwise_count(np.arange(1 << bits))
    for index, entries in enumerate(table.reshape(-1, 1 << bits)):
        entries += low + high[index] if high[index] else low
        if (spare := family.spare - index.bit_count()) < bits:
            entries[sizes > spare] = none
        np.maximum(entries, none, out=entries)


def is_difference(problem: Problem) -> bool:
    """Whether each score is f(P + v) - f(P) for one function f, so that 2^n evaluations give them all.

    Gaussian scores are too, but cost little, and would lose digits where parents are nearly collinear.
    """
    return (
        problem.scoring.score in _DIFFERENCES
        and all(problem.table.levels)
        and all(rows is None for rows in problem.constraints.observed)
    )


def chain(variables: Sequence[int]) -> list[Family]:
    """For each variable, the family of all those before it."""
    return [Family(tuple(variables[:place]), (), place, 0.0) for place in range(len(variables))]


def set_function(count: int, links: Iterable[Iterable[np.ndarray]]) -> np.ndarray:
    """f by the chain rule, f(S + v) = f(S) + s(v, S), from the parts of the tables of `chain`."""
    f = np.zeros(1 << count)
    for place, parts in enumerate(links):
        start = 0
        for part in parts:
            np.add(f[start : start + len(part)], part, out=f[1 << place :][start : start + len(part)])
            start += len(part)
    return f


def differences(f: np.ndarray, variables: Sequence[int], child: int, family: Family) -> np.ndarray:
    """The child's table from f. Its options must be in the order of `variables`."""
    cube = f.reshape([2] * len(variables))

    def given(held: Sequence[int]) -> np.ndarray:
        return cube[tuple(slice(2) if u in family.options else int(u in held) for u in variables[::-1])]

    return np.asarray(given([*family.required, child]) - given(family.required)).reshape(-1)
