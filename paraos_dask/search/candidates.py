"""Sparse F: the parent sets that beat all their subsets, for each variable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..lattice.subsets import members, restrict, subset_of
from .spreading import spread

_MANY = 1 << 16


class Candidates(NamedTuple):
    """Variable v has the parent sets masks[start[v] : start[v + 1]], with those gains."""

    start: np.ndarray
    masks: np.ndarray
    gains: np.ndarray

    @classmethod
    def join(cls, lists: Sequence[tuple[np.ndarray, np.ndarray]]) -> "Candidates":
        """From (masks, gains) for each variable in turn."""
        start = np.cumsum([0, *(len(masks) for masks, _ in lists)])
        return cls(start, *(np.concatenate(arrays) for arrays in zip(*lists, strict=True)))

    @property
    def variables(self) -> int:
        return len(self.start) - 1

    def of(self, variable: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(self.start[variable], self.start[variable + 1])
        return self.masks[span], self.gains[span]

    def where(self, keep: np.ndarray) -> "Candidates":
        if keep.all() and self.masks.flags.c_contiguous:
            return self
        kept = np.flatnonzero(keep)
        return Candidates(np.searchsorted(kept, self.start), self.masks[kept], self.gains[kept])

    def among(self, variables: Sequence[int]) -> "Candidates":
        """The problem of these variables alone, renumbered in this order, with all others free as parents."""
        return Candidates.join(
            [(restrict(masks, variables), gains) for masks, gains in map(self.of, variables)]
        )

    def worth(self, threads: int) -> int:
        """How many of the threads a pass over the candidates can use."""
        return threads if len(self.masks) > _MANY else 1

    def by_gain(self, threads: int = 1) -> "Candidates":
        """With each variable's best first."""
        rises = np.flatnonzero(self.gains[1:] > self.gains[:-1]) + 1
        if len(rises) < self.variables and set(rises.tolist()) <= set(self.start.tolist()):
            return self
        return self._sorted(-self.gains, threads)

    def by_mask(self) -> "Candidates":
        return self._sorted(self.masks, 1)

    def _sorted(self, keys: np.ndarray, threads: int) -> "Candidates":
        result = Candidates(self.start, *np.empty((2, len(keys)), np.int64))

        def sort(span: slice) -> None:
            order = np.argsort(keys[span])
            result.masks[span], result.gains[span] = self.masks[span][order], self.gains[span][order]

        spread(sort, list(map(slice, self.start[:-1].tolist(), self.start[1:].tolist())), self.worth(threads))
        return result

    def best(self) -> np.ndarray:
        """Each variable's largest gain."""
        return np.maximum.reduceat(self.gains, self.start[:-1])

    def choose(self, order: Sequence[int]) -> list[int]:
        """Definition 2: each variable's best parents among those before it, or not in the order at all."""
        parents, later = [0] * self.variables, np.int64(subset_of(order))
        for variable in order:
            masks, gains = self.of(variable)
            parents[variable] = int(masks[np.argmax(np.where(masks & later, -1, gains))])
            later ^= np.int64(1) << variable
        return parents

    def components(self) -> list[list[int]]:
        """The strongly connected components of the graph of possible parents, ancestors first.

        No cycle crosses two of them, so each can be solved alone.
        """
        reach = [int(mask) for mask in np.bitwise_or.reduceat(self.masks, self.start[:-1]).view(np.uint64)]
        reach = [mask | 1 << variable for variable, mask in enumerate(reach)]
        for middle in range(self.variables):
            reach = [mask | reach[middle] if mask >> middle & 1 else mask for mask in reach]
        return [[v for v in members(mask) if reach[v] == mask] for mask in sorted(set(reach))]
