"""Algorithm 1 for one block: from its predecessors to its Q and M, thin or full as the bounds allow."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from .bounds import estimate_after
from .candidates import Candidates
from .dense import solve_block
from .rounds import dense_seconds
from .thin import Guide, States, distinct, root_state, solve_thin, successors, thin_seconds

MOST_FULL_BITS = 26
THIN_BYTES = 200  # what a live subset needs while its block is solved
_SAMPLE = 512


class Block(NamedTuple):
    """A solved block. Full, `q` and `m` go by low subset. Thin, they have a column per live subset."""

    q: np.ndarray  # thin: rows of subsets, Q, and the high variables by which each goes on
    m: np.ndarray  # thin: rows of subsets and sinks

    @property
    def full(self) -> bool:
        return self.q.ndim == 1


class Layout(NamedTuple):
    """What all the blocks of a sweep share. The high variables are the last ones."""

    candidates: Candidates  # sorted by mask
    block_bits: int
    guide: Callable[[], Guide] | None  # built when first needed; None for a sweep without bounds

    @property
    def high_mask(self) -> int:
        return (1 << self.candidates.variables) - (1 << self.block_bits)

    @property
    def break_even(self) -> float:
        """The number of live subsets from which a block is cheaper to solve in full."""
        if self.block_bits > MOST_FULL_BITS or self.candidates.variables > 62:
            return np.inf
        share = 2.0 ** (self.block_bits - self.candidates.variables)
        return max(dense_seconds(self.candidates.variables) * share / thin_seconds(self.candidates), 64)


def _thin(states: States, moves: np.ndarray) -> Block:
    return Block(
        np.array([states.subsets, states.values, moves])[:, moves != 0],
        np.array([states.subsets, states.sinks]),
    )


def _thinned(layout: Layout, block: int, q: np.ndarray, sinks: np.ndarray) -> Block:
    """A block that was solved in full, as it is best stored."""
    if layout.guide is None:
        return Block(q, sinks)
    guide, size = layout.guide(), 1 << layout.block_bits

    def alive(low: np.ndarray) -> np.ndarray:
        low = low[q[low] >= 0]
        return low[q[low] + estimate_after(guide.bounds, block | low) >= guide.target]

    if (
        len(alive(np.random.RandomState(0).randint(size, size=_SAMPLE))) * size
        > _SAMPLE * layout.break_even / 4
    ):
        return Block(q, sinks)
    low = alive(np.arange(size))
    return _thin(
        States(block | low, q[low], sinks[low], q[low]), np.full(len(low), layout.high_mask & ~block)
    )


def process(
    layout: Layout, high: int, before: Mapping[int, np.ndarray], room: int, stop: np.ndarray
) -> Block | None:
    """Solve the block of the high variables `high`, counted from 0, given Q of its predecessors by sink.

    None if it is too large to be full, and has more than `room` live subsets.
    """
    bits = layout.block_bits
    block = int(np.int64(high) << bits)
    full = {bits + sink: q for sink, q in before.items() if q.ndim == 1}
    parts = [root_state().take(np.arange(high == 0))]
    for sink, q in before.items():
        if q.ndim == 2 and layout.guide:
            move = int(np.int64(1) << bits + sink)
            subsets, values, _ = q[:, q[2] & move != 0].copy()
            states = States(subsets, values, np.zeros(len(values), np.uint8), values)
            parts += successors(layout.guide(), states, np.full(len(values), move), move, stop)
    seeds = distinct(parts) if layout.guide else parts[0]
    if not full and not len(seeds.subsets):  # a thinned block offers moves that it has not tried
        return _thin(seeds, np.empty(0, np.int64))
    if layout.guide and not full and len(seeds.subsets) < layout.break_even:
        low_mask = int(~(np.int64(-1) << bits))
        # Free memory never chooses between thin and full: a task that runs again must store the same blocks.
        most = room if layout.break_even == np.inf else int(layout.break_even)
        thin = solve_thin(layout.guide(), seeds, low_mask, most, 1 << 62, stop)
        if thin is not None:
            return _thin(thin.states, thin.moves & ~low_mask)
    if stop[0] or (layout.guide and layout.break_even == np.inf):
        return None
    return _thinned(layout, block, *solve_block(layout.candidates, block, bits, full, seeds[:3], stop))


def last_variable(m: np.ndarray, subset: int, block_bits: int) -> int:
    """The sink that M records for a live subset of its block."""
    if m.ndim == 1:
        return int(m[subset & (1 << block_bits) - 1])
    return int(m[1, np.flatnonzero(m[0].view(np.uint64) == subset)[0]])
