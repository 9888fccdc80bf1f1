"""A job too long to run, described by measured samples of it. scaling.py replays it."""

import dataclasses
import functools
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paraos_dask.engine.s_phase import Setup, joined, set_up
from paraos_dask.engine.store import Store
from paraos_dask.scores.families import NO_SETS, LocalScores, candidates_of, unscored
from paraos_dask.scores.walk import Blocks, Sets
from paraos_dask.search.blocks import Layout, process
from paraos_dask.search.candidates import Candidates

LEAST_DRAWS = 8  # in each level


class Level(NamedTuple):
    """One child's blocks in one level of the S-phase, sorted by mask."""

    masks: np.ndarray
    seconds: np.ndarray
    found: np.ndarray  # how many candidates each yields
    origins: np.ndarray  # the position, in the level before, of the block that opened each


class Workload(NamedTuple):
    levels: list[list[Level]]  # [level][child]
    candidates: Candidates  # real ones, for the Q-phase
    setup_seconds: float
    prepare_seconds: float  # for each variable in a task
    subset_seconds: float  # in a full block of Q

    @property
    def scoring_seconds(self) -> float:
        return sum(own.seconds.sum() for level in self.levels for own in level)


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """The processor time of a call, and its result."""
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def _small_candidates(scores: LocalScores, setup: Setup, child: int, parents: int) -> Sets:
    family = dataclasses.replace(setup.families[child], spare=parents)
    state, rules = scores.prepare(child, family, setup.scale, setup.block_bits)
    known, blocks = NO_SETS, unscored([0])
    while len(blocks.masks):
        found, opened, _ = zip(*scores.walk(child, state, rules, known, blocks), strict=True)
        known, blocks = joined([known, *found]), joined(opened)
    return known


def _opened(scores: LocalScores, child: int, prepared: Any, known: Sets, path: np.ndarray) -> Blocks:
    """The block of these high positions, as the walk would open it; or none, if it is pruned on the way."""
    state, rules = prepared
    block, mask = unscored([0]), 0
    for position in sorted(path.tolist(), reverse=True):
        mask |= 1 << position
        for _, opened, _ in scores.walk(child, state, rules._replace(block_bits=0), known, block):
            block = Blocks(*(array[opened.masks == mask] for array in opened))
    return block


def _sample(
    scores: LocalScores, prepared: list[Any], known: list[Sets], allowed: float, random: np.random.Generator
) -> list[tuple[float, np.ndarray]]:
    """For each level, its estimated number of open blocks, and (seconds, candidates) of some of them.

    Blocks are drawn evenly from the whole level, and walked for real. What they find joins `known`.
    """
    high, samples = np.arange(prepared[0][1].block_bits, len(known) - 1), []
    for level in range(len(high) + 1):
        records, draws, end = [], 0, time.process_time() + allowed
        while draws < LEAST_DRAWS or time.process_time() < end:
            child, draws = int(random.integers(len(known))), draws + 1
            block = _opened(scores, child, prepared[child], known[child], random.permutation(high)[:level])
            if len(block.masks):
                walk = scores.walk(child, *prepared[child], known[child], block)
                seconds, [(found, _, _)] = timed(list, walk)
                known[child] = joined([known[child], found])
                records.append((seconds, len(found.masks)))
        if not records:
            break
        samples.append((len(known) * math.comb(len(high), level) * len(records) / draws, np.array(records)))
    return samples


def _grow(setup: Setup, samples: list[tuple[float, np.ndarray]], random: np.random.Generator) -> list[Any]:
    """Trees of blocks, thinned at random to the estimated sizes. Siblings share one sampled cost."""
    low, levels = setup.block_bits, []
    trees = [(np.zeros(1, np.int64), np.zeros(1, np.int64)) for _ in setup.families]
    for number, (_, records) in enumerate(samples):
        level, branches = [], []
        for family, (masks, origins) in zip(setup.families, trees, strict=True):
            draws = records[random.integers(len(records), size=origins.max(initial=0) + 1)][origins]
            level.append(Level(masks, draws[:, 0], draws[:, 1].astype(int), origins))
            bits = 1 << np.arange(low, len(family.options))
            rows, columns = np.nonzero(masks[:, None] & 2 * bits - 1 == 0)
            branches.append((masks[rows] | bits[columns], rows))
        levels.append(level)
        wanted = samples[number + 1][0] if number + 1 < len(samples) else 0
        share, trees = wanted / max(sum(len(masks) for masks, _ in branches), 1), []
        for masks, origins in branches:
            kept = np.flatnonzero(random.random(len(masks)) < share)
            kept = kept[np.argsort(masks[kept])]
            trees.append((masks[kept], origins[kept]))
    return [*levels, [Level(*np.zeros((4, 0), np.int64))] * len(trees)]


def _subset_seconds(candidates: Candidates) -> float:
    """From a full block halfway up the lattice."""
    bits = min(20, candidates.variables - 2)
    sinks = range((candidates.variables - bits) // 2)
    before = {sink: np.zeros(1 << bits, np.int64) for sink in sinks}
    arguments = Layout(candidates.by_mask(), bits, None), 2 ** len(sinks) - 1, before, 0, np.zeros(1, int)
    return min(timed(process, *arguments)[0] for _ in range(3)) / 2**bits


def sample_workload(scores: LocalScores, block_bits: int | None, parents: int, allowed: float) -> Workload:
    """Score all sets of up to `parents` parents, and sample each level for `allowed` seconds."""
    random = np.random.default_rng(0)
    scores.of(0, [1])  # loads the kernel
    scores.family = functools.cache(scores.family)  # replays are charged for this, without repeating it
    setup_seconds, setup = timed(set_up, scores, block_bits)
    families = list(enumerate(setup.families))
    known = [_small_candidates(scores, setup, child, parents) for child, _ in families]
    seconds, prepared = zip(
        *(timed(scores.prepare, *own, setup.scale, setup.block_bits) for own in families), strict=True
    )
    levels = _grow(setup, _sample(scores, list(prepared), known, allowed, random), random)
    candidates = Candidates.join([candidates_of(family, known[child]) for child, family in families])
    return Workload(levels, candidates, setup_seconds, float(np.mean(seconds)), _subset_seconds(candidates))


def store_costs() -> dict[str, float]:
    """Processor seconds to write, read and drop an object in a real store, and for each byte moved."""
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))

        def cycle(words: int) -> list[float]:
            write = timed(store.write, "a", {"a": np.ones(words, np.int64)})[0]
            return [write, timed(store.read, "a")[0], timed(store.drop, "a")[0]]

        write, read, drop = np.median([cycle(16) for _ in range(21)], axis=0).tolist()
        byte = min(sum(cycle(1 << 22)[:2]) for _ in range(3)) / (16 << 22)
    return {"write": write, "read": read, "drop": drop, "byte": byte}
