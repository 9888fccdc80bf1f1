"""The bootstrap: the exact optimum of each resample, in batches that are stored as they finish.

Resamples are independent, so each is searched from end to end inside one task, by the usual driver.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from ..data.problem import Problem
from ..data.table import Table
from ..lattice.subsets import members, subset_of
from ..scores.families import Family, LocalScores
from .driver import Search
from .limits import Limit
from .run import Run, start_run
from .running import Running
from .store import Store
from .tasks import Call, Receipt, Site, Task, Workspace

_SPILL_SHARE = 8  # of a task's memory, beyond which its store goes to disk


def drawn_rows(rows: int, seed: int, replicate: int) -> np.ndarray:
    """The rows of one resample. RandomState, unlike Generator, draws the same in every version of NumPy."""
    return np.random.RandomState(np.random.MT19937([seed, replicate])).randint(
        rows, size=rows, dtype=np.int64
    )


def resampled(problem: Problem, rows: np.ndarray) -> Problem:
    """The problem on these rows. Each keeps its interventions, and each column keeps all its levels."""
    table, known = problem.table, problem.constraints
    observed = tuple(None if own is None else own[rows] for own in known.observed)
    limits = list(known.max_parents)
    if problem.scoring.score in ("bic", "aic"):
        # A regression fits exactly once it has a coefficient for each distinct row, which rounding can hide.
        for child in (v for v, levels in enumerate(table.levels) if levels is None):
            distinct = len(np.unique(rows if observed[child] is None else rows[observed[child]]))
            limits[child] = max(min(limits[child], distinct - 2), known.required[child].bit_count())
    return replace(
        problem,
        table=Table(table.names, tuple(column[rows] for column in table.columns), table.levels),
        constraints=replace(known, observed=observed, max_parents=tuple(limits)),
    )


class _ResampleScores(LocalScores):
    """A variable that a resample leaves without any finite score keeps just its required parents."""

    def family(self, child: int) -> Family:
        known = self.problem.constraints
        required, observed = members(known.required[child]), known.observed[child]
        may_fail = self.problem.table.levels[child] is None or callable(self.problem.scoring.score)
        if (observed is not None and not observed.any()) or (
            may_fail and not math.isfinite(self.of_subsets(child, required, [required])[0])
        ):
            return Family((), tuple(required), 0, 0.0)
        return super().family(child)


class _Inline:
    """A place that runs each level in the calling task's own thread."""

    least_task_seconds = math.inf

    def __init__(self, site: Site) -> None:
        self._site = site

    def cores(self) -> int:
        return 1

    def task_memory(self) -> int:
        return self._site.memory // self._site.threads

    def run(self, name: str, tasks: Sequence[Task], done: Callable[[int, Receipt], None]) -> None:
        for position, task in enumerate(tasks):
            done(position, Call(task)(self._site))

    def forget(self) -> None:
        """Nothing to do: the tasks share the driver's cache."""


def _optimum(outer: Site, problem: Problem, options: Running) -> list[int]:
    """Each variable's parents. The search shares the outer run's stop flag and memory, and so its limits."""
    with closing(Store(None, outer.memory // outer.threads // _SPILL_SHARE)) as store:
        site = Site(_ResampleScores(problem), store, outer.memory, outer.threads)
        site.stop = outer.stop
        masks = Search(Run(site, _Inline(site), options)).solve()  # type: ignore[arg-type]
    return [subset_of(members(mask)) for mask in masks]


def _solve_batch(space: Workspace, key: str, seed: int, batch: range, options: Running) -> np.ndarray:
    problem, optima = space.site.scores.problem, []
    for replicate in batch:
        space.site.check()
        rows = drawn_rows(problem.table.rows, seed, replicate)
        optima.append(_optimum(space.site, resampled(problem, rows), options))
    space.receipt.items = len(batch)
    space.write(key, {"parents": np.array(optima, np.int64)})
    return np.array(optima, np.int64)


def _solve_all(run: Run, replicates: int, seed: int) -> np.ndarray:
    inner = Running(sigma=run.options.sigma, block_bits=run.options.block_bits, progress=False)
    optima: list[np.ndarray] = []

    def level(number: int, start: int, end: int, size: int) -> list[float]:
        """Solve these resamples, and return the seconds of each batch that was not in the store."""
        batches = [range(first, min(first + size, end)) for first in range(start, end, size)]
        tasks = [
            Task(run.key(f"resamples.{batch.start}"), _solve_batch, (seed, batch, inner), len(batch))
            for batch in batches
        ]
        receipts = run.level("resamples", number, tasks)
        for task, receipt in zip(tasks, receipts, strict=True):
            optima.append(receipt.summary if receipt else run.read(task.key)["parents"])
        return [receipt.seconds for receipt in receipts if receipt]

    # A few resamples go first, one to a task, to show how many should share one.
    run.progress.begin("Resamples", replicates)
    first = int(run.remember("first", lambda: {"count": np.array([2 * run.place.cores()])})["count"][0])
    each = min(level(0, 0, min(first, replicates), 1), default=1.0)
    if replicates > first:
        batch = run.remember(
            "batch", lambda: {"size": np.array([run.task_seconds(each * (replicates - first)) / each])}
        )
        level(1, first, replicates, max(int(batch["size"][0]), 1))
    return np.concatenate(optima)


def resample_optima(problem: Problem, options: Running, replicates: int, seed: int) -> np.ndarray:
    """[replicate, child]: the parents in each resample's optimal network. Raises ValueError at a limit."""
    scores = LocalScores(problem)
    for child in range(len(problem.table.names)):
        scores.family(child)  # what `learn` would refuse is no accident of a resample
    with start_run(scores, options, f"bootstrap of {replicates} from seed {seed}") as run:
        try:
            return run.complete(lambda: _solve_all(run, replicates, seed))
        except Limit as limit:
            done = f"{run.progress.done:.0f} of {replicates} resamples were solved."
            raise ValueError(f"{limit.advice} {done}") from None
