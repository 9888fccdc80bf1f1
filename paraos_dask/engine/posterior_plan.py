"""How the edge posteriors are divided, and what they cost. Nothing here touches a store or a worker."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..data.problem import Problem
from ..scores.every import chain, count_sets, is_difference
from ..scores.families import Family, LocalScores

_WHOLE_BITS = 16  # up to here one block is quicker than several
_USUAL_BLOCK_BITS = 20
_MOST_HIGH_VARIABLES = 20
_SHARD_SECONDS = 0.25, 60.0  # the least that is worth a task, and the most that an interruption should lose
_TABLE_COPIES = 3  # while a table is stored
_SECONDS_PER_SUM = 1.5e-9
_SECONDS_PER_BYTE = 1.2e-9
_SECONDS_PER_READ = 1.5e-3


class Group(NamedTuple):
    """Variables that edges may connect. Groups are independent, in the prior and in the posterior."""

    variables: tuple[int, ...]  # columns, in rising order, as are each family's options
    families: tuple[Family, ...]
    chained: bool  # scores come as differences of one set function

    def to_score(self) -> list[Family]:
        return chain(self.variables) if self.chained else list(self.families)

    def table_bytes(self) -> list[int]:
        return [8 << len(family.options) for family in self.families]

    def shared_bytes(self) -> int:
        return 8 << len(self.variables) if self.chained else 0

    def task_bytes(self) -> int:
        return _TABLE_COPIES * max(self.table_bytes())


def groups_of(scores: LocalScores) -> list[Group]:
    families = [scores.family(child) for child in range(len(scores.scorers))]
    families = [replace(family, options=tuple(sorted(family.options))) for family in families]
    joined: list[set[int]] = []
    for child, family in enumerate(families):
        own = {child, *family.options, *family.required}
        joined = [
            *(other for other in joined if not other & own),
            own.union(*filter(own.intersection, joined)),
        ]
    groups = []
    for variables in sorted(map(sorted, joined)):
        theirs = tuple(families[v] for v in variables)
        chained = is_difference(scores.problem) and sum(map(count_sets, theirs)) > 2 << len(variables)
        groups.append(Group(tuple(variables), theirs, chained))
    return groups


def symmetric_prior_total(group: Group, log_prior: np.ndarray) -> float | None:
    """ln of the prior's total weight, if the prior treats all variables alike so that a formula gives it."""
    count = len(group.variables)
    edges = {float(log_prior[u, v]) for u in group.variables for v in group.variables if u != v}
    shapes = {(len(family.options), family.spare) for family in group.families}
    if len(edges) > 1 or len(shapes) > 1 or len(group.families[0].options) < count - 1:
        return None
    edge, spare = max(edges, default=0.0), group.families[0].spare
    choices = (
        np.logaddexp.reduce(
            [math.log(math.comb(before, k)) + k * edge for k in range(min(before, spare) + 1)]
        )
        for before in range(count)
    )
    return math.lgamma(count + 1) + math.fsum(choices)


def block_bits_for(group: Group, cores: int, chosen: int | None) -> int:
    count = len(group.variables)
    if chosen is None:
        high = min(3 + round(math.log2(cores)), max(count - _WHOLE_BITS, 0))
        return min(count - high, _USUAL_BLOCK_BITS)
    if count - chosen > _MOST_HIGH_VARIABLES:
        raise ValueError(f"block_bits={chosen} is out of reach for {count} variables. Leave it out.")
    return min(chosen, count)


def _scoring_seconds(scores: LocalScores, group: Group) -> list[float]:
    pairs = zip(group.variables, group.to_score(), strict=True)
    return [count_sets(family) * scores.scorers[child].seconds_per_set() for child, family in pairs]


def shard_bits_for(scores: LocalScores, group: Group, cores: int) -> list[int]:
    """For each variable, log2 of the tasks that score its table. At 0, the task that sums it does so."""
    seconds = _scoring_seconds(scores, group)
    each = float(np.clip(sum(seconds) / (4 * cores), *_SHARD_SECONDS))
    return [
        min(math.ceil(math.log2(max(own / each, 1))), len(family.options))
        for own, family in zip(seconds, group.to_score(), strict=True)
    ]


def block_seconds(variables: int, bits: int) -> float:
    """Roughly the processor time of one block of a sweep."""
    per_entry = 2 * _SECONDS_PER_SUM + 8 * _SECONDS_PER_BYTE
    return variables * (2.0 ** (bits - 1) * per_entry + _SECONDS_PER_READ)


def block_task_bytes(variables: int, bits: int) -> int:
    """What solving one block holds: F for each sink, the predecessors, and a few copies."""
    return 8 * (bits // 2 + 3 * (variables - bits) + 8) << bits


@dataclass(frozen=True)
class PosteriorCost:
    """What the edge posteriors of one problem take."""

    variables: int  # in the largest group
    families: int  # scored
    tasks: int  # at most
    least_memory: int  # bytes that a process needs for one task at a time, beside the program and the table
    memory: int  # the same, if all the cores are in one process and busy
    disk: int  # bytes in the store at its fullest, at most
    seconds: float  # of processor time, roughly


def _group_cost(scores: LocalScores, group: Group, cores: int, block_bits: int | None) -> PosteriorCost:
    count, bits = len(group.variables), block_bits_for(group, cores, block_bits)
    high, tables, scored = count - bits, group.table_bytes(), group.to_score()
    shards = [
        (1 << shard_bits, 8 << len(family.options))
        for shard_bits, family in zip(shard_bits_for(scores, group, cores), scored, strict=True)
        if shard_bits or group.chained
    ]
    passes = 1 + (symmetric_prior_total(group, scores.problem.constraints.log_prior) is None)
    summing = sum(
        size * (_SECONDS_PER_SUM * (size.bit_length() + 4) / 16 + _SECONDS_PER_BYTE) for size in tables
    )
    sweeping = block_seconds(count, bits) * 2**high * (passes + 2 + high / 4)
    # Two levels of Q, every forward block, and every block's shares. Zarr may pad a large block by another.
    swept = 2 * math.comb(high, high // 2) * (8 << bits) + ((16 << bits) + 8 * count * (count + 2) << high)

    def memory(busy: int) -> int:
        summing = group.shared_bytes() + min(busy, count) * group.task_bytes()
        return max(summing, min(busy, math.comb(high, high // 2)) * block_task_bytes(count, bits))

    return PosteriorCost(
        variables=count,
        families=sum(map(count_sets, scored)),
        tasks=sum(tasks for tasks, _ in shards) + passes * count + (passes + 1 << high),
        least_memory=memory(1),
        memory=memory(cores),
        disk=sum(tables) + max(sum(size for _, size in shards), swept),
        seconds=sum(_scoring_seconds(scores, group)) + passes * summing + sweeping,
    )


def cost_of(
    scores: LocalScores, groups: Sequence[Group], cores: int, block_bits: int | None
) -> PosteriorCost:
    """Groups run one after another, and one of a single variable needs no run."""
    costs = [_group_cost(scores, group, cores, block_bits) for group in groups if len(group.variables) > 1]
    return PosteriorCost(
        variables=max(len(group.variables) for group in groups),
        families=sum(cost.families for cost in costs),
        tasks=sum(cost.tasks for cost in costs),
        least_memory=max((cost.least_memory for cost in costs), default=0),
        memory=max((cost.memory for cost in costs), default=0),
        disk=max((cost.disk for cost in costs), default=0),
        seconds=sum(cost.seconds for cost in costs),
    )


def posterior_cost(problem: Problem, cores: int, block_bits: int | None = None) -> PosteriorCost:
    scores = LocalScores(problem)
    return cost_of(scores, groups_of(scores), cores, block_bits)


def refusal(cost: PosteriorCost, memory: int, disk: int) -> str:
    """Why the job cannot fit in so many spare bytes of memory and of disk; empty if it can."""
    for needed, spare, resource, remedy in (
        (cost.least_memory, memory, "memory in one process", "Allow more memory"),
        (cost.disk, disk, "disk", "Choose a store on a larger disk"),
    ):
        if needed > spare:
            return (
                f"Exact posteriors for {cost.variables} connected variables need {needed / 1e9:,.2f} GB of "
                f"{resource}, and {max(spare, 0) / 1e9:,.2f} GB are free. {remedy}, leave out variables "
                "(each one halves the need), or use bootstrap."
            )
    return ""
