"""Sets of variables as bits. In arrays a set is an int64, so variable 63 is the sign bit."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..jit import kernel

_WORD = (1 << 64) - 1


def members(subset: int) -> list[int]:
    """The variables of a set, in rising order."""
    subset = int(subset) & _WORD
    return [variable for variable in range(subset.bit_length()) if subset >> variable & 1]


def subset_of(variables: Iterable[int]) -> int:
    """The set of the given distinct variables, as a number that fits an int64."""
    subset = sum(1 << int(variable) for variable in variables)
    return subset - (subset >> 63 << 64)


def sizes(subsets: np.ndarray) -> np.ndarray:
    """The number of variables in each set."""
    return np.bitwise_count(subsets.view(np.uint64))


def rename(subsets: np.ndarray, names: Sequence[int] | np.ndarray) -> np.ndarray:
    """Each set with variable i called names[i], or left out where that is negative."""
    return _rename(subsets, np.asarray(names, np.int64))


def restrict(subsets: np.ndarray, variables: Sequence[int] | np.ndarray) -> np.ndarray:
    """Each set within `variables` alone, with variables[i] called i."""
    names = np.full(64, -1)
    names[np.asarray(variables, np.int64)] = np.arange(len(variables))
    return _rename(subsets, names)


@kernel
def _rename(subsets: np.ndarray, names: np.ndarray) -> np.ndarray:
    by_byte = np.zeros((8, 256), np.int64)
    for variable in range(len(names)):
        byte, bit = variable >> 3, 1 << (variable & 7)
        image = 1 << names[variable] if names[variable] >= 0 else 0
        for lower in range(bit):
            by_byte[byte, bit + lower] = by_byte[byte, lower] | image
    renamed = np.empty(len(subsets), np.int64)
    for i in range(len(subsets)):
        image = 0
        for byte in range(8):
            image |= by_byte[byte, (subsets[i] >> (8 * byte)) & 255]
        renamed[i] = image
    return renamed
