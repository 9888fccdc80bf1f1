"""A sweep over the lattice of blocks: one Dask graph a level (Algorithm 2, lines 13 to 20).

Each live block has one owner among the super-combinations, and L^Q deals those out to the tasks. A task
stores its blocks as one partition of Q, for the next level, and one of M, which stays.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..lattice.index import locate_q
from ..lattice.subsets import members
from ..lattice.supers import owners
from .run import Run
from .store import Sections
from .tasks import Task, Workspace

Solver = Callable[[Workspace, int, dict[int, np.ndarray]], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""(workspace, block, Q of its predecessors by sink) -> Q, M, and the seconds of work that it hands on
to the successor by each high variable: zero where no live subset goes that way."""

_MOST_SIGMA = 4


class Shape(NamedTuple):
    """What the driver needs to know about a sweep."""

    name: str  # of its objects in the store
    phase: str
    high: int  # how many high variables there are
    block_bytes: float  # of a full block
    block_seconds: float


def _process_s(
    space: Workspace, key: str, q_key: str, solve: Solver, blocks: list[int], inputs: Any
) -> np.ndarray:
    """Algorithm 1: load each predecessor once, then solve and store the blocks."""
    before: dict[int, np.ndarray] = {}
    for source, wanted in inputs.items():
        space.site.check()
        before.update((int(name), q) for name, q in space.read(source, map(str, wanted)).items())
    qs, ms, onward = {}, {}, []
    for block in blocks:
        own = {sink: before[block ^ 1 << sink] for sink in members(block) if block ^ 1 << sink in before}
        qs[str(block)], ms[str(block)], seconds = solve(space, block, own)
        onward.append(seconds)
        space.site.check()
    del before, own
    if np.any(onward):
        _write_blocks(space, q_key, qs)
    _write_blocks(space, key, {**ms, "onward": np.array(onward)})
    return np.array(onward)


def _write_blocks(space: Workspace, key: str, blocks: dict[str, np.ndarray]) -> None:
    """Large full blocks get a chunk each, so that reading one reads no other."""
    largest = max((array.nbytes for array in blocks.values() if array.ndim == 1), default=0)
    ordered = dict(sorted(blocks.items(), key=lambda item: item[1].ndim > 1 or item[0] == "onward"))
    space.write(key, ordered, largest // 8 if largest >= 1 << 20 else 0)


def assign(blocks: np.ndarray, seconds: np.ndarray, high: int, tasks: float, sigma: int | None) -> np.ndarray:
    """The partition, and so the task, of each block in a level that should have about so many tasks."""
    if len(blocks) == 1:
        return np.zeros(1, np.int64)
    level, chosen = int(blocks[0]).bit_count(), sigma is not None
    if sigma is None:
        # The largest σ, and so the fewest reads, that leaves enough super-combinations.
        enough = (s for s in range(_MOST_SIGMA + 1) if math.comb(max(high - s, 0), level) >= tasks)
        sigma = max(enough, default=0)
    supers = owners(blocks, seconds, high, sigma)
    count = math.comb(high - min(sigma, high - level), level)
    return locate_q(supers, high, count if chosen or count < 2 * tasks else math.ceil(tasks))


def sweep(run: Run, shape: Shape, solve: Solver) -> dict[int, str]:
    """Solve every live block, and return the key of the partition of M that holds each."""
    q_keys: dict[int, str] = {}
    live, m_keys = {0: shape.block_seconds}, {}
    run.progress.begin("", 2.0**shape.high)
    for level in range(shape.high + 1):
        run.progress.label = f"{shape.phase.capitalize()}, level {level + 1} of {shape.high + 1}"
        blocks = np.array(sorted(live))
        seconds = np.minimum([live[block] for block in blocks.tolist()], shape.block_seconds) + 1e-4

        def decide(blocks: np.ndarray = blocks, seconds: np.ndarray = seconds) -> Sections:
            # A task holds its blocks, some copies of them, and about `high / 2` predecessors of each.
            held = shape.block_bytes * seconds.sum() / shape.block_seconds * (3 + shape.high / 2)
            tasks = max(
                seconds.sum() / run.task_seconds(seconds.sum()), held / min(run.place.task_memory() / 3, 3e8)
            )
            return {"partitions": assign(blocks, seconds, shape.high, max(tasks, 1), run.options.sigma)}

        shares: dict[int, list[int]] = {}
        partitions = run.remember(f"{shape.name}.plan{level}", decide)["partitions"]
        for block, partition in zip(blocks.tolist(), partitions.tolist(), strict=True):
            shares.setdefault(partition, []).append(block)
        ordered = sorted(shares.items(), key=lambda share: -sum(live[block] for block in share[1]))
        tasks, stored = [], {}
        for partition, share in ordered:
            inputs: dict[str, set[int]] = {}
            for before in {block ^ 1 << sink for block in share for sink in members(block)} & q_keys.keys():
                inputs.setdefault(q_keys[before], set()).add(before)
            q_key, m_key = (run.key(f"{shape.name}.{kind}{level}.{partition}") for kind in "QM")
            work = math.comb(shape.high, level) * len(share) / len(blocks)
            tasks.append(Task(m_key, _process_s, (q_key, solve, share, inputs), work))
            stored.update(dict.fromkeys(share, q_key))
            m_keys.update(dict.fromkeys(share, m_key))
        receipts = run.level(shape.phase, level, tasks)
        run.drop(rf"{shape.name}\.Q{level - 1}\.\d+")

        live, q_keys = {}, {}
        for task, (_, share), receipt in zip(tasks, ordered, receipts, strict=True):
            onward = receipt.summary if receipt else run.read(task.key, ["onward"])["onward"]
            for row, sink in zip(*(indices.tolist() for indices in np.nonzero(onward)), strict=True):
                block = share[row]
                live[block | 1 << sink] = live.get(block | 1 << sink, 0.0) + onward[row, sink]
                q_keys[block] = stored[block]
    return m_keys
