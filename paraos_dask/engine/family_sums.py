"""The S-phase of the edge posteriors: F(v, S), the sum over v's parent sets within S, for every S.

Sums cannot be built level by level as maxima are, since a set would count once for each way to reach it.
So one task transforms each child's whole table, and stores it by block: L^F with a partition per variable.
A table spans the child's options alone, and is spread over the other variables when it is read.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..lattice.subsets import subset_of
from ..scores.every import add_prior, count_sets, differences, every_score, part_of, set_function
from ..search.semiring import LOG_NONE
from ..search.sums import no_sums, spread, sum_over_subsets
from .posterior_plan import Group
from .run import Run
from .tasks import Task, Workspace

_LEAST_CHUNK_WORDS = 1 << 12


def _score_shard(space: Workspace, key: str, group: Group, place: int, shard_bits: int, shard: int) -> None:
    site, family = space.site, group.to_score()[place]
    site.reserve(group.shared_bytes() + group.task_bytes())  # fail now, if the sums would later
    part = part_of(family, len(family.options) - shard_bits, shard)
    space.receipt.items = count_sets(part)
    space.write(key, {"scores": every_score(site.scores, group.variables[place], part, site.stop)})


def _table(space: Workspace, group: Group, place: int, shards: list[list[str]] | None) -> np.ndarray:
    """The child's scores; or, given no shards at all, the zeros that leave the prior alone."""
    site, child, family = space.site, group.variables[place], group.families[place]

    def parts(keys: list[str]) -> Iterator[np.ndarray]:
        for key in keys:
            site.check()
            yield space.read(key)["scores"]

    if shards is None:
        return np.zeros(1 << len(family.options))
    if group.chained:
        f = site.cached("set function", lambda: set_function(len(group.variables), map(parts, shards)))
        return differences(f, group.variables, child, family)
    if shards[place]:
        return np.concatenate(list(parts(shards[place])))
    space.receipt.items = count_sets(family)
    return every_score(site.scores, child, family, site.stop)


def _sum_table(
    space: Workspace, key: str, group: Group, place: int, bits: int, shards: list[list[str]] | None
) -> None:
    site, child, family = space.site, group.variables[place], group.families[place]

    def room() -> threading.Semaphore:
        """As many tables at once as this process can hold, even if that leaves threads idle."""
        site.reserve(group.shared_bytes() + group.task_bytes())
        return threading.Semaphore(max((site.spare_memory() - group.shared_bytes()) // group.task_bytes(), 1))

    with site.cached("room for tables", room):
        site.check()
        table = _table(space, group, place, shards)
        family = replace(family, baseline=0.0) if shards is None else family
        add_prior(table, family, site.scores.problem.constraints.log_prior[:, child], LOG_NONE)
        padded = table if len(family.options) >= 3 else np.append(table, no_sums(0)[len(table) :])
        sum_over_subsets(padded, site.stop)
        width = 1 << len(set(family.options) & set(group.variables[:bits]))
        blocks = padded[: len(table)].reshape(-1, width)
        chunk_words = min(max(width, _LEAST_CHUNK_WORDS), len(table))
        space.write(key, {str(index): block for index, block in enumerate(blocks)}, chunk_words)


class FamilySums(NamedTuple):
    """The stored F of one group. Variables go by their place in it, and the first `bits` are low."""

    group: Group
    bits: int
    keys: tuple[str, ...]

    def low_variables(self, place: int) -> list[int]:
        """The variable of each bit in the index of this child's blocks."""
        return [low for low in range(self.bits) if low != place]

    def read(self, space: Workspace, place: int, blocks: Sequence[int], backward: bool) -> list[np.ndarray]:
        """F(v, S) for each S in each block, by m⁻¹(v, S) or, backward, by its complement."""
        family, variables = self.group.families[place], self.group.variables
        lows, highs = [variables[low] for low in self.low_variables(place)], variables[self.bits :]
        options, required, needed = (
            subset_of(bit for bit, u in enumerate(among) if u in parents)
            for among, parents in ((lows, family.options), (lows, family.required), (highs, family.required))
        )
        sinks = [sink for sink, u in enumerate(highs) if u in family.options]
        names = {
            block: str(subset_of(bit for bit, sink in enumerate(sinks) if block >> sink & 1))
            for block in blocks
            if not needed & ~block
        }
        stored = space.read(self.keys[place], set(names.values())) if names else {}
        tables, flip = [no_sums(len(lows)) for _ in blocks], (1 << len(lows)) - 1 if backward else 0
        for block, table in zip(blocks, tables, strict=True):
            if block in names:
                spread(table, stored[names[block]], options, required, len(lows), flip)
        return tables


def _score(run: Run, name: str, group: Group, shard_bits: list[int], wanted: list[bool]) -> list[list[str]]:
    """Score, in tasks of their own, the tables that are shared or too dear for one task."""
    tasks: list[list[Task]] = []
    for place, (family, split) in enumerate(zip(group.to_score(), shard_bits, strict=True)):
        count = 1 << split if group.chained or (split and wanted[place]) else 0
        work = count_sets(family) / (1 << split)
        tasks.append(
            [
                Task(
                    run.key(f"{name}.S{shard * 64 + place}"), _score_shard, (group, place, split, shard), work
                )
                for shard in range(count)
            ]
        )
    dearest_first = sorted((task for own in tasks for task in own), key=lambda task: -task.work)
    run.progress.begin("Scoring every parent set", sum(task.work for task in dearest_first))
    run.level("scores", 0, dearest_first)
    return [[task.key for task in own] for own in tasks]


def sum_families(run: Run, name: str, group: Group, bits: int, shard_bits: list[int] | None) -> FamilySums:
    """Store F for each variable of the group. Without `shard_bits`, it is F of the prior alone."""
    keys = tuple(run.key(f"{name}.F{place}") for place in range(len(group.variables)))
    wanted = [not run.has(key) for key in keys]
    if any(wanted):
        shards = None if shard_bits is None else _score(run, name, group, shard_bits, wanted)
        tasks = [
            Task(key, _sum_table, (group, place, bits, shards), float(size))
            for place, (key, size) in enumerate(zip(keys, group.table_bytes(), strict=True))
        ]
        run.progress.begin("Summing over parent sets", sum(task.work for task in tasks))
        run.level("sums", 0, sorted(tasks, key=lambda task: -task.work))
    run.drop(rf"{name}\.S\d+")
    run.forget_shared()
    return FamilySums(group, bits, keys)
