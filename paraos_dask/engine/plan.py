"""What a job would cost, before any search."""

import math
import shutil
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dask.utils import format_bytes, format_time

from ..data.names import counted
from ..data.problem import Problem
from ..scores.every import count_sets
from ..scores.families import LocalScores
from ..search.rounds import CANDIDATE_BYTES, dense_seconds
from .limits import memory_allowed, memory_in_use, usable_cores
from .posterior_plan import PosteriorCost, posterior_cost, refusal
from .q_phase import choose_block_bits
from .run import client_for
from .running import Running
from .s_phase import set_up
from .sampling import estimate_scoring

_YEAR = 365 * 86400


def _duration(seconds: float) -> str:
    return f"{seconds / _YEAR:.2g} years" if seconds > _YEAR else format_time(max(seconds, 0.01))


def _size(size: float) -> str:
    return format_bytes(int(size)) if size < 2**60 else f"{size:.1e} bytes"


def _count(number: float) -> str:
    return f"{number:,.0f}" if number < 1e12 else f"{number:.1e}"


@dataclass(frozen=True)
class Plan:
    """Fields named `most_` are guarantees, and those named `estimated_` are not. Sizes are in bytes."""

    variables: int
    rows: int
    cores: int
    memory_limit: int
    free_disk: int
    most_parent_sets: int
    most_scoring_levels: int
    most_order_levels: int
    most_order_tasks: int
    most_order_memory: int
    most_order_disk: int
    estimated_parent_sets: float
    estimated_candidates: float
    estimated_candidate_memory: float
    estimated_scoring_seconds: float
    estimated_unpruned_order_seconds: float
    posteriors: PosteriorCost | None  # None where the scores came from a file
    posteriors_refusal: str  # empty if they fit

    @property
    def fits_unpruned(self) -> bool:
        """Whether the search fits in memory and on disk even if no bound prunes any order."""
        memory = self.most_order_memory + self.estimated_candidate_memory
        return memory <= self.memory_limit and self.most_order_disk <= self.free_disk

    def as_dict(self) -> dict[str, Any]:
        return {**asdict(self), "fits_unpruned": self.fits_unpruned}

    def __str__(self) -> str:
        scoring, orders = self.estimated_scoring_seconds, self.estimated_unpruned_order_seconds
        lines = [
            f"{self.variables} variables, {self.rows:,} rows, {counted(self.cores, 'core')}, "
            f"{_size(self.memory_limit)} of memory, {_size(self.free_disk)} of free disk.",
            "",
            "Guaranteed, even if the bounds prune nothing:",
            f"  Scoring  at most {_count(self.most_parent_sets)} parent sets "
            f"in {counted(self.most_scoring_levels, 'level')}",
            f"  Orders   at most {counted(self.most_order_tasks, 'task')} "
            f"in {counted(self.most_order_levels, 'level')}, {_size(self.most_order_disk)} of disk "
            f"and, beside the candidates, {_size(self.most_order_memory)} of memory",
            "",
            "Estimated from a sample, which may be out by several times:",
            f"  Scoring  {_duration(scoring)} for {_count(self.estimated_parent_sets)} parent sets, leaving "
            f"{_count(self.estimated_candidates)} candidates in {_size(self.estimated_candidate_memory)}",
            f"  Orders   {_duration(orders)} if the bounds prune nothing; usually far less",
            "",
            "The search fits even if the bounds prune nothing."
            if self.fits_unpruned
            else "The search fits only if the bounds prune well. If not, it stops with its best network.",
        ]
        if (cost := self.posteriors) is not None:
            needs = (
                f"about {_duration(cost.seconds / self.cores)}, with at most {counted(cost.tasks, 'task')}, "
                f"{_size(cost.memory)} of memory and {_size(cost.disk)} of disk."
            )
            lines.append(f"Bootstrap: one search a replicate; 200 take {_duration(200 * scoring)} to score.")
            lines.append(f"Posteriors: {self.posteriors_refusal or needs}")
        return "\n".join(lines)


def _free_disk(options: Running) -> int:
    folder = Path(options.store or tempfile.gettempdir()).expanduser().resolve()
    return shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free


def make_plan(problem: Problem, options: Running) -> Plan:
    scores, client = LocalScores(problem), client_for(options)
    cores = max(sum(client.nthreads().values()), 1) if client else options.threads or usable_cores()
    threads = 1 if client else cores  # that share one process's memory
    memory, disk = memory_allowed(options.memory_limit), _free_disk(options)
    setup = set_up(scores, options.block_bits)
    scoring = estimate_scoring(scores, setup)

    variables = max(sum(bool(family.options or family.required) for family in setup.families), 1)
    bits = options.block_bits
    bits = min(
        choose_block_bits(variables, False, cores, memory // threads) if bits is None else bits, variables
    )
    high = variables - bits
    two_levels = math.comb(high + 1, (high + 1) // 2)  # the blocks in the two widest
    store = (8 * two_levels + 2**high) << bits
    blocks = threads * min(two_levels, 4 * (high + 3)) * (9 << bits)
    posteriors = None if problem.given else posterior_cost(problem, cores, options.block_bits)
    deepest = max(min(len(family.options) - setup.block_bits, family.spare) for family in setup.families)
    return Plan(
        variables=len(setup.families),
        rows=problem.table.rows,
        cores=cores,
        memory_limit=memory,
        free_disk=disk,
        most_parent_sets=sum(map(count_sets, setup.families)),
        most_scoring_levels=max(deepest, 0) + 1,
        most_order_levels=high + 1,
        most_order_tasks=2**high,
        most_order_memory=memory_in_use() + blocks + min(store, 1 << 30),
        most_order_disk=store,
        estimated_parent_sets=scoring.sets,
        estimated_candidates=scoring.candidates,
        estimated_candidate_memory=scoring.candidates * CANDIDATE_BYTES,
        estimated_scoring_seconds=scoring.seconds / cores,
        estimated_unpruned_order_seconds=dense_seconds(variables) / cores,
        posteriors=posteriors,
        posteriors_refusal=refusal(posteriors, memory - memory_in_use(), disk) if posteriors else "",
    )
