"""The S-phase: each variable's candidate parent sets, level by level (Algorithm 2, lines 6 to 12).

Level k visits the blocks (v, H) with k high variables that level k - 1 left open. Its tasks store their
partitions by L^F, and the driver joins those into one object, F{k}, for all later levels to read.
"""

import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..lattice.index import locate_f
from ..scores.families import MOST_BLOCK_BITS, NO_SETS, Family, LocalScores, candidates_of, unscored
from ..scores.walk import Blocks, Sets
from ..search.candidates import Candidates
from .run import SCHEDULER_SECONDS, Run
from .store import Sections
from .tasks import Task, Workspace

_BLOCK_SECONDS = 2.0  # what a block may cost if nothing in it is pruned
_USUAL_HIGH = 16  # beyond this many high variables, the driver spends long on listing blocks
_CARRIED_BYTES = 1 << 20  # a partition up to this size also comes back with its receipt
_DECAY = 0.4  # a block's cost against one of the level before, unless that has been seen to fall less
_TAPER_SECONDS = 0.6  # the length of a long level's last tasks
_FIELDS = (*Sets._fields, *(f"open_{name}" for name in Blocks._fields))


class Setup(NamedTuple):
    """What is settled before any scoring."""

    families: list[Family]
    scale: float
    block_bits: int

    @property
    def baseline(self) -> float:
        return math.fsum(family.baseline for family in self.families)


class _Summary(NamedTuple):
    """What a task tells the driver, which would idle a large cluster by opening each partition in turn."""

    seconds: list[float]  # by piece
    partition: Sections | None


def set_up(scores: LocalScores, block_bits: int | None) -> Setup:
    families = [scores.family(child) for child in range(len(scores.scorers))]
    if block_bits is None:
        block_bits = int(
            math.log2(_BLOCK_SECONDS / max(scorer.seconds_per_set() for scorer in scores.scorers))
        )
        block_bits += min(max(max(len(f.options) for f in families) - _USUAL_HIGH - block_bits, 0), 3)
    return Setup(families, scores.scale(families), min(max(block_bits, 0), MOST_BLOCK_BITS))


def remembered_setup(run: Run) -> Setup:
    """The setup, which a resumed run keeps: rounding on another machine could rank the parents otherwise."""

    def decide() -> Sections:
        families, scale, block_bits = set_up(run.site.scores, run.options.block_bits)
        positions = np.full((len(families), 2, 64), -1, np.int8)
        for row, family in zip(positions, families, strict=True):
            row[0, : len(family.options)], row[1, : len(family.required)] = family.options, family.required
        numbers = np.array([(family.spare, family.baseline) for family in families])
        return {"positions": positions, "families": numbers, "settings": np.array([scale, block_bits])}

    stored = run.remember("setup", decide)
    families = [
        Family(*(tuple(u for u in row if u >= 0) for row in rows), int(spare), baseline)  # type: ignore
        for rows, (spare, baseline) in zip(
            stored["positions"].tolist(), stored["families"].tolist(), strict=True
        )
    ]
    return Setup(families, float(stored["settings"][0]), int(stored["settings"][1]))


def _pack(entries: Sequence[tuple[Sets, Blocks]]) -> dict[str, np.ndarray]:
    """Candidates and open blocks, entry after entry."""
    counts = [(0, 0), *((len(found.masks), len(opened.masks)) for found, opened in entries)]
    arrays = map(np.concatenate, zip(*((*found, *opened) for found, opened in entries), strict=True))
    return {"starts": np.cumsum(counts, axis=0), **dict(zip(_FIELDS, arrays, strict=True))}


def _entry(packed: Sections, index: int) -> tuple[Sets, Blocks]:
    found, opened = map(slice, *packed["starts"][index : index + 2].tolist())
    arrays = [packed[name] for name in _FIELDS]
    return Sets(*(array[found] for array in arrays[:2])), Blocks(*(array[opened] for array in arrays[2:]))


def joined(parts: Sequence[Any]) -> Any:
    """Several Sets, or several Blocks, as one that is sorted by mask."""
    arrays = list(map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(arrays[0], kind="stable")
    return type(parts[0])(*(array[order] for array in arrays))


def shards_of(child: int, blocks: np.ndarray, variables: int, shards: int) -> np.ndarray:
    """The shard that L^F gives each of a child's blocks."""
    # Where blocks are many, siblings stay together, since they share all but one step of their state.
    keys = blocks & blocks - 1 if len(blocks) > 512 * shards else blocks
    return locate_f(child, keys, variables, variables * shards) // variables


def _score_partition(
    space: Workspace, key: str, setup: Setup, earlier: list[str], pieces: list[tuple[int, int, int]]
) -> _Summary:
    """Walk the blocks of each (child, shard, shards)."""
    site, levels = space.site, [space.shared(name) for name in earlier]
    variables, entries, seconds = len(setup.families), [], []
    for child, shard, shards in pieces:
        start = time.perf_counter()
        blocks = _entry(levels[-1], child)[1] if levels else unscored([0])
        if shards > 1:
            own = shards_of(child, blocks.masks, variables, shards) == shard
            blocks = Blocks(*(array[own] for array in blocks))
        known = joined([_entry(level, child)[0] for level in levels]) if levels else NO_SETS
        state, rules = site.scores.prepare(child, setup.families[child], setup.scale, setup.block_bits)
        batches = [
            (NO_SETS, unscored([]), 0),
            *site.scores.walk(child, state, rules, known, blocks, stop=site.stop),
        ]
        site.check()
        entries.append((joined([batch[0] for batch in batches]), joined([batch[1] for batch in batches])))
        space.receipt.items += sum(batch[2] for batch in batches)
        seconds.append(time.perf_counter() - start)
    packed = _pack(entries)
    space.write(key, packed)
    return _Summary(seconds, packed if space.receipt.written[key] <= _CARRIED_BYTES else None)


def divide(blocks: np.ndarray, seconds: np.ndarray, task_seconds: float) -> np.ndarray:
    """Rows of (task, child, shard, shards): dear variables are sharded, and cheap ones share a task."""
    shards = np.minimum(np.ceil(seconds / task_seconds), blocks).astype(int)
    loads = np.zeros(max(1, min(shards.sum(), round(seconds.sum() / task_seconds))))
    pieces = []
    for child in np.argsort(-seconds / np.maximum(shards, 1), kind="stable"):
        lightest = np.argsort(loads, kind="stable")
        for shard in range(shards[child]):
            task = lightest[shard % len(loads)]
            loads[task] += seconds[child] / shards[child]
            pieces.append((task, child, shard, shards[child]))
    return np.array(pieces)


def tapered(blocks: np.ndarray, seconds: np.ndarray, task_seconds: float, cores: int) -> np.ndarray:
    """As `divide`, but the cheapest variables come last, in short tasks that let all cores end together."""
    order, last = np.argsort(seconds, kind="stable"), np.zeros(len(seconds), bool)
    last[order] = np.cumsum(seconds[order]) <= min(1.5 * cores * task_seconds, seconds.sum() / 3)
    short = max(_TAPER_SECONDS, cores * SCHEDULER_SECONDS)
    if task_seconds < 1.5 * short or not seconds[last].any():
        return divide(blocks, seconds, task_seconds)
    early, late = (
        divide(blocks, seconds * ~last, task_seconds),
        divide(blocks, seconds * last, short),
    )
    late[:, 0] += early[:, 0].max() + 1
    return np.concatenate([early, late])


class Scorings:
    """The S-phase of one run. Whatever it has found so far is in `levels`."""

    def __init__(self, run: Run, setup: Setup) -> None:
        self.run, self.setup = run, setup
        self.levels: list[Sections] = []
        self._keys: list[str] = []
        self._mean_seconds = math.inf  # of a block in the last level
        self._block_seconds = np.array([self._first_guess(child) for child in range(len(setup.families))])

    def _first_guess(self, child: int) -> float:
        family = self.setup.families[child]
        low = min(len(family.options), self.setup.block_bits)
        scorer = self.run.site.scores.scorers[child]
        sets = sum(math.comb(low, size) for size in range(min(family.spare, scorer.usual_depth(child)) + 1))
        return float(2e-4 + sets**0.75 * scorer.seconds_per_set())

    def _plan(self, blocks: np.ndarray, seconds: np.ndarray) -> Sections:
        cores = self.run.place.cores()
        if len(self.levels) == 1 and cores > len(blocks):
            seconds = 2 * seconds / _DECAY  # one block of each variable says little, and idle cores cost most
        return {"pieces": tapered(blocks, seconds, self.run.task_seconds(seconds.sum()), cores)}

    def finish(self) -> None:
        blocks = np.array([int(bool(family.options)) for family in self.setup.families])
        while blocks.any():
            level, seconds = len(self.levels), blocks * self._block_seconds
            plan = self.run.remember(f"S{level}.plan", partial(self._plan, blocks, seconds))
            key = self.run.key(f"F{level}")
            self.levels.append(self.run.share(key, lambda: self._score_level(plan["pieces"], blocks)))  # noqa: B023
            self._keys.append(key)
            self.run.drop(rf"S{level}\.\d+")
            blocks = np.diff(self.levels[-1]["starts"][:, 1])

    def _score_level(self, plan: np.ndarray, blocks: np.ndarray) -> Sections:
        run, level = self.run, len(self.levels)
        shares: dict[int, list[tuple[int, int, int]]] = {}
        for task, *piece in plan.tolist():
            shares.setdefault(task, []).append(tuple(piece))  # type: ignore[arg-type]
        tasks = [
            Task(
                run.key(f"S{level}.{task}"),
                _score_partition,
                (self.setup, self._keys[:], pieces),
                sum(blocks[child] * self._block_seconds[child] / shards for child, _, shards in pieces),
            )
            for task, pieces in shares.items()
        ]
        high = max(len(family.options) for family in self.setup.families) - self.setup.block_bits
        run.progress.begin(
            f"Scoring, level {level + 1} of at most {max(high, 0) + 1}", sum(task.work for task in tasks)
        )
        receipts = run.level("scores", level, tasks)

        parts: list[list[tuple[Sets, Blocks]]] = [[(NO_SETS, unscored([]))] for _ in blocks]
        spent = np.zeros(len(blocks))
        run.site.reserve(3 * sum(sum(receipt.written.values()) for receipt in receipts if receipt))
        for task, pieces, receipt in zip(tasks, shares.values(), receipts, strict=True):
            packed = (receipt and receipt.summary.partition) or run.read(task.key)
            for index, (child, _, shards) in enumerate(pieces):
                parts[child].append(_entry(packed, index))
                guess = blocks[child] * self._block_seconds[child] / shards
                spent[child] += receipt.summary.seconds[index] if receipt else guess
        mean = spent.sum() / blocks.sum() + 1e-9
        decay, self._mean_seconds = min(max(mean / self._mean_seconds, _DECAY), 1.0), mean
        # A guess that is too low makes a long task, which all cores wait for. So none is far below the mean.
        self._block_seconds = decay * np.maximum(spent / np.maximum(blocks, 1), mean / 2)
        return _pack(
            [own[-1] if len(own) <= 2 else tuple(map(joined, zip(*own, strict=True))) for own in parts]
        )

    def found(self, child: int) -> Sets:
        parts = [NO_SETS, *(_entry(level, child)[0] for level in self.levels)]
        return Sets(*map(np.concatenate, zip(*parts, strict=True)))

    def candidates(self) -> Candidates:
        self.run.site.reserve(40 * sum(len(level["masks"]) for level in self.levels))
        return Candidates.join(
            [candidates_of(family, self.found(v)) for v, family in enumerate(self.setup.families)]
        )
