"""Groups for pattern tables, grown by what the bound itself shows.

Let each group take its best parents with all other variables free. The bound is loose only by the cycles
that then cross groups. So merge the groups along the cycle whose ban lowers the bound most for their
size, and repeat. That takes many small searches, and finds the seams of a network that has them.
"""

import functools
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from ..lattice.subsets import members
from .candidates import Candidates


def _cycles(parents: Sequence[int], groups: Sequence[int], size: int) -> set[int]:
    """Unions, of at most `size` variables, of the groups along a cycle. groups[v] is v's group as a set."""
    unions = set()
    for first, own in enumerate(groups):
        reached, front = {first: own}, [first]
        for child in front:
            for parent in members(parents[child]):
                union = reached[child] | groups[parent]
                if parent == first and union != own:
                    unions.add(union)
                if union.bit_count() <= (reached[parent].bit_count() - 1 if parent in reached else size):
                    reached[parent] = union
                    front.append(parent)
    return unions


def _packed(groups: list[list[int]], weights: np.ndarray, size: int) -> list[list[int]]:
    """Join the groups that still fit in one table, the most closely tied first."""
    while pairs := [(a, b) for a, b in combinations(groups, 2) if len(a) + len(b) <= size]:
        first, second = max(pairs, key=lambda pair: weights[np.ix_(*pair)].sum())
        groups.remove(second)
        first += second
    return groups


def merged_grouping(
    candidates: Candidates,
    weights: np.ndarray,
    size: int,
    search: Callable[[Candidates], tuple[np.ndarray, int]],
    stop: np.ndarray,
) -> list[list[int]]:
    """A split into groups of at most `size`. `search` returns a good order and its gain."""
    count, best = candidates.variables, candidates.best().tolist()
    groups, parents = [1 << v for v in range(count)], [0] * count

    @functools.cache
    def solved(group: int) -> tuple[list[int], int]:
        names = members(group)
        if len(names) == 1 or stop[0]:
            return names, best[names[0]]
        order, gain = search(candidates.among(names))
        return [names[i] for i in order], gain

    def merit(union: int) -> float:
        apart = sum(solved(group)[1] for group in {groups[v] for v in members(union)})
        return (apart - solved(union)[1]) / union.bit_count()

    def settle(group: int) -> None:
        chosen = candidates.choose(solved(group)[0])
        for v in members(group):
            groups[v], parents[v] = group, chosen[v]

    for group in groups[:]:
        settle(group)
    while not stop[0] and (unions := _cycles(parents, groups, size)):
        settle(max(sorted(unions), key=merit))
    return _packed([members(group) for group in sorted(set(groups))], weights, size)
