"""The Q-phase on a thin block: only the subsets from which the target can still be reached."""

from typing import NamedTuple

import numpy as np

from ..jit import inlined, kernel, routine
from ..lattice.subsets import sizes
from ..simd import count_bits, lowest_bit
from .bounds import Bounds, estimate_rest, table_drop
from .forest import Forest, best_within
from .semiring import NONE

_FEW_CANDIDATES = 400  # per variable; beyond this, looking for commuting orders costs more than it saves


class Guide(NamedTuple):
    """All that decides which subsets are alive."""

    forest: Forest
    bounds: Bounds
    target: int  # the gain of a known network


class States(NamedTuple):
    """Subsets with their Q, their best sink, and the best total that each might still reach."""

    subsets: np.ndarray
    values: np.ndarray
    sinks: np.ndarray
    hopes: np.ndarray

    def take(self, chosen: np.ndarray) -> "States":
        return States(*(array[chosen] for array in self))

    @classmethod
    def join(cls, parts: "list[States]") -> "States":
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))


def root_state() -> States:
    return States(np.zeros(1, np.int64), np.zeros(1, np.int64), np.zeros(1, np.uint8), np.full(1, -NONE))


@routine
def _stubborn(forest: Forest, subset: int, rest: int, moves: int, current: np.ndarray) -> int:
    """Few moves, of which some best continuation starts with one.

    Take a set T in which every candidate that would beat F(v, subset), for v in T, has a parent in T.
    In any continuation the first member of T then gains no more than it does now, so it can go first.
    `current` holds F(v, subset) for the moves, and NONE for the other variables.
    """
    best, seeds, tried = moves, moves, 0
    while seeds and best & (best - 1):
        group = unchecked = seeds & -seeds
        seeds ^= group
        seed = group
        while unchecked and group & tried == 0 and count_bits(group & moves) < count_bits(best):
            variable = lowest_bit(unchecked)
            unchecked &= unchecked - 1
            if current[variable] == NONE:
                current[variable] = best_within(forest, variable, subset, 0)
            node, end = forest.start[variable], forest.start[variable + 1]
            while node < end:
                if forest.gains[node] <= current[variable] or forest.common[node] & group:
                    node = forest.after[node]
                    continue
                if forest.masks[node] & group == 0:
                    choices = forest.masks[node] & rest
                    choices = choices & ~tried if choices & ~tried else choices
                    choices = choices & ~moves if choices & ~moves else choices
                    group |= choices & -choices
                    unchecked |= choices & -choices
                node += 1
        if unchecked == 0 and count_bits(group & moves) < count_bits(best):
            best = group & moves
        tried |= seed
    return best


@inlined
def _ready(forest: Forest, subset: int, rest: int) -> int:
    """The first variable whose best parents are all in the subset, which may as well come next; else all."""
    left = rest
    while left:
        if forest.masks[np.uint64(forest.start[lowest_bit(left)])] & ~subset == 0:
            return left & -left
        left &= left - 1
    return rest


@kernel
def _expand(
    guide: Guide, states: States, wanted: np.ndarray, keep: int, out: States, stop: np.ndarray
) -> tuple:
    """Equation 3, forwards: find each state's live moves, and write the successors by those in `keep`.

    wanted[i] is -1 to choose among all moves, or the moves to make. It receives the live ones.
    Returns how many states were done before `out` filled up, and how many successors there are.
    """
    forest, bounds = guide.forest, guide.bounds
    variables, estimates = len(forest.start) - 1, len(bounds.groups)
    indices, totals = np.empty(len(bounds.offsets), np.int64), np.empty(estimates, np.int64)
    gains, hopes, freed = np.empty(64, np.int64), np.empty(64, np.int64), np.zeros((estimates, 64), np.int64)
    commuting = len(forest.masks) <= _FEW_CANDIDATES * variables
    count = 0
    for i in range(len(states.subsets)):
        if count + variables > len(out.subsets) or stop[0]:
            return i, count
        subset, value = states.subsets[i], states.values[i]
        rest = ~(-2 << (variables - 1)) & ~subset
        moves = left = _ready(forest, subset, rest) if wanted[i] == -1 else wanted[i]
        estimate_rest(bounds, rest, indices, totals)
        for c in range(len(bounds.clusters)):
            inside = bounds.clusters[c] & moves if bounds.clusters[c] & ~rest == 0 else 0
            while inside:
                for estimate in range(estimates):
                    freed[estimate, lowest_bit(inside)] += bounds.duals[estimate, c]
                inside &= inside - 1
        while left:
            variable = lowest_bit(left)
            left &= left - 1
            hope = -NONE
            for estimate in range(estimates):
                after = (
                    totals[estimate]
                    + freed[estimate, variable]
                    - table_drop(bounds, estimate, variable, indices)
                )
                hope, freed[estimate, variable] = min(hope, after), 0
            hopes[variable] = value + hope
        for variable in range(variables):
            gains[variable] = NONE
            if moves >> variable & 1:
                gains[variable] = best_within(forest, variable, subset, guide.target - hopes[variable])
                moves ^= (gains[variable] == NONE) << variable
        if commuting and wanted[i] == -1:
            moves = _stubborn(forest, subset, rest, moves, gains)
        wanted[i], left = moves, moves & keep
        while left:
            variable = lowest_bit(left)
            left &= left - 1
            out.subsets[count], out.values[count] = subset | 1 << variable, value + gains[variable]
            out.sinks[count], out.hopes[count] = variable, hopes[variable] + gains[variable]
            count += 1
    return len(states.subsets), count


@kernel
def _best_of_each(states: States) -> int:
    """Keep the best way to each subset, in place, and return how many there are."""
    shift = 60
    while 1 << (64 - shift) < 2 * len(states.subsets):
        shift -= 1
    slots, count = np.zeros(1 << (64 - shift), np.uint32), 0
    for i in range(len(states.subsets)):
        subset = states.subsets[i]
        slot = np.int64(np.uint64((subset ^ subset >> 31) * 0x1E3779B97F4A7C15) >> np.uint64(shift))
        while slots[slot] and states.subsets[slots[slot] - 1] != subset:
            slot = (slot + 1) & (len(slots) - 1)
        fresh = slots[slot] == 0
        if fresh:
            count += 1
            slots[slot] = count
        j = slots[slot] - 1
        if fresh or states.values[i] > states.values[j]:
            states.subsets[j], states.values[j] = subset, states.values[i]
            states.sinks[j], states.hopes[j] = states.sinks[i], states.hopes[i]
    return count


def distinct(parts: list[States]) -> States:
    """The best way to each subset."""
    states = States.join(parts)
    count = _best_of_each(states)
    return States(*(array[:count].copy() for array in states))


def successors(guide: Guide, states: States, moves: np.ndarray, keep: int, stop: np.ndarray) -> list[States]:
    """The live successors of the states by the variables in `keep`; `moves` is as in `_expand`."""
    parts, done = [], 0
    room = min(max(len(moves), 2) * 64, 1 << 21)
    out = States(*(np.empty(room, array.dtype) for array in states))
    while done < len(moves) and not stop[0]:
        more, count = _expand(
            guide, States(*(array[done:] for array in states)), moves[done:], keep, out, stop
        )
        parts.append(distinct([States(*(array[:count] for array in out))]))
        done += more
    return parts


class Thin(NamedTuple):
    """A solved thin block."""

    states: States
    moves: np.ndarray  # for each state, the variables by which a live successor follows
    dropped: int  # the best hope among the states that the beam left out, or NONE if it kept all


def solve_thin(
    guide: Guide, seeds: States, low_mask: int, room: int, beam: int, stop: np.ndarray
) -> Thin | None:
    """Extend the seeds by low variables, size by size. None if more than `room` subsets are alive.

    Only the `beam` most hopeful subsets of each size go on.
    """
    seed_sizes = sizes(seeds.subsets)
    size, last = int(seed_sizes.min()), int(seed_sizes.max())
    done, moves, dropped = [], [], NONE
    arriving: list[States] = []
    while not stop[0]:
        if size <= last:
            arriving.append(seeds.take(seed_sizes == size))
        level = distinct(arriving) if len(arriving) > 1 or size <= last else arriving[0]
        if len(level.subsets) > beam:
            cut = np.partition(level.hopes, -beam - 1)[-beam - 1]
            dropped = max(dropped, int(cut))
            chosen = level.hopes > cut
            chosen[np.flatnonzero(level.hopes == cut)[: beam - np.count_nonzero(chosen)]] = True
            level = level.take(chosen)
        room -= len(level.subsets)
        if room < 0:
            break
        done.append(level)
        moves.append(np.full(len(level.subsets), -1))
        arriving = successors(guide, level, moves[-1], low_mask, stop)
        size += 1
        if size > last and not any(len(part.subsets) for part in arriving) and not stop[0]:
            return Thin(States.join(done), np.concatenate(moves), dropped)
    return None
