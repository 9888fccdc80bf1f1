"""The Q-phase on a thin block: only the subsets from which the target can still be reached."""

from typing import NamedTuple

import numpy as np

from ..jit import inlined, kernel, routine
from ..lattice.subsets import sizes
from ..simd import count_bits, lowest_bit
from .bounds import Bounds, estimate_rest, table_drop
from .candidates import Candidates
from .forest import AFTER, COMMON, GAIN, MASK, Forest, best_within
from .semiring import NONE
from .spreading import spread

_BATCH = 1 << 13  # states that are expanded together
_SHARE_SECONDS = 1e-3  # the least work that is worth a thread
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

    def take(self, chosen: np.ndarray | slice) -> "States":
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
    nodes, best, seeds, tried = forest.nodes, moves, moves, 0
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
                if nodes[node, GAIN] <= current[variable] or nodes[node, COMMON] & group:
                    node = nodes[node, AFTER]
                    continue
                if nodes[node, MASK] & group == 0:
                    choices = nodes[node, MASK] & rest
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
        if forest.nodes[np.uint64(forest.start[lowest_bit(left)]), MASK] & ~subset == 0:
            return left & -left
        left &= left - 1
    return rest


@kernel
def _hopes(guide: Guide, states: States, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each state's moves and, by [variable, state], what each may still reach before its own gain."""
    forest, bounds = guide.forest, guide.bounds
    variables, estimates = len(forest.start) - 1, len(bounds.groups)
    indices, totals = np.empty(len(bounds.offsets), np.int64), np.empty(estimates, np.int64)
    moves, freed = wanted.copy(), np.zeros((estimates, 64), np.int64)
    hopes = np.empty((variables, len(wanted)), np.int64)
    for i in range(len(wanted)):
        rest = ~(-2 << (variables - 1)) & ~states.subsets[i]
        moves[i] = left = _ready(forest, states.subsets[i], rest) if wanted[i] == -1 else wanted[i]
        estimate_rest(bounds, rest, indices, totals)
        for c in range(len(bounds.clusters)):
            inside = bounds.clusters[c] & left if bounds.clusters[c] & ~rest == 0 else 0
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
            hopes[variable, i] = states.values[i] + hope
    return moves, hopes


@kernel
def _expand(guide: Guide, states: States, wanted: np.ndarray, keep: int, stop: np.ndarray) -> States:
    """Equation 3, forwards: find each state's live moves, and return the successors by those in `keep`.

    wanted[i] is -1 to choose among all moves, or the moves to make. It receives the live ones.
    """
    forest, variables = guide.forest, len(guide.forest.start) - 1
    moves, hopes = _hopes(guide, states, wanted)
    gains, most = np.full((len(moves), variables), NONE), 0
    for variable in range(variables):  # one tree at a time, so that it stays in the cache
        for i in range(0 if stop[0] else len(moves)):
            if moves[i] >> variable & 1:
                gain = best_within(forest, variable, states.subsets[i], guide.target - hopes[variable, i])
                gains[i, variable], most = gain, most + (gain != NONE)
                moves[i] ^= (gain == NONE) << variable
    numbers, count = np.empty((3, most), np.int64), 0
    subsets, values, sinks, reach = numbers[0], numbers[1], np.empty(most, np.uint8), numbers[2]
    for i in range(0 if stop[0] else len(moves)):
        subset, live = states.subsets[i], moves[i]
        if wanted[i] == -1 and len(forest.nodes) <= _FEW_CANDIDATES * variables:
            live = _stubborn(forest, subset, ~(-2 << (variables - 1)) & ~subset, live, gains[i])
        wanted[i], left = live, live & keep
        while left:
            variable = lowest_bit(left)
            left &= left - 1
            subsets[count], values[count] = subset | 1 << variable, states.values[i] + gains[i, variable]
            sinks[count], reach[count] = variable, hopes[variable, i] + gains[i, variable]
            count += 1
    return States(subsets[:count], values[:count], sinks[:count], reach[:count])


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


def thin_seconds(candidates: Candidates) -> float:
    """Roughly the processor time of one live subset."""
    return float(7e-7 + 2e-8 * (len(candidates.masks) / candidates.variables) ** 0.5)


def successors(
    guide: Guide, states: States, moves: np.ndarray, keep: int, stop: np.ndarray, threads: int = 1
) -> list[States]:
    """The live successors of the states by the variables in `keep`; `moves` is as in `_expand`."""
    threads = max(min(threads, int(len(moves) * thin_seconds(guide.forest.candidates) / _SHARE_SECONDS)), 1)
    pieces = threads * -(-len(moves) // (threads * _BATCH))

    def expand(piece: int) -> States:
        own = slice(piece * len(moves) // pieces, (piece + 1) * len(moves) // pieces)
        return distinct([_expand(guide, states.take(own), moves[own], keep, stop)])

    return spread(expand, range(pieces), threads)


class Thin(NamedTuple):
    """A solved thin block."""

    states: States
    moves: np.ndarray  # for each state, the variables by which a live successor follows
    dropped: int  # the best hope among the states that the beam left out, or NONE if it kept all


def solve_thin(
    guide: Guide, seeds: States, low_mask: int, room: int, beam: int, stop: np.ndarray, threads: int = 1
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
        arriving = successors(guide, level, moves[-1], low_mask, stop, threads)
        size += 1
        if size > last and not any(len(part.subsets) for part in arriving) and not stop[0]:
            return Thin(States.join(done), np.concatenate(moves), dropped)
    return None
