"""Exact edge posteriors: the sweep with log-sum in place of best, forward and then backward.

`search.sums` has the formulae. The forward sweep keeps Q as its M. Each block of the backward sweep meets
the forward block of its complement, and keeps only its part in each edge's probability.
"""

import math
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.problem import Problem
from ..lattice.subsets import members
from ..scores.families import LocalScores
from ..search import sums
from .family_sums import FamilySums, sum_families
from .limits import Limit, memory_in_use
from .posterior_plan import (
    Group,
    block_bits_for,
    block_seconds,
    block_task_bytes,
    cost_of,
    groups_of,
    refusal,
    shard_bits_for,
    symmetric_prior_total,
)
from .run import Run, start_run
from .running import Running
from .solution import LevelReport
from .store import Sections
from .sweep import Shape, sweep
from .tasks import Workspace

_NEGLIGIBLE = 1e-15  # a block with less probability than this adds nothing to any edge


class Posteriors(NamedTuple):
    probabilities: np.ndarray  # [parent, child]
    log_marginal_likelihood: float
    report: tuple[LevelReport, ...]


class _Forward(NamedTuple):
    """A finished forward sweep."""

    keys: dict[int, str]
    total: float  # ln Z


class _SumSolver(NamedTuple):
    """Solves the blocks of the forward sweep or, given that, of the backward one."""

    f: FamilySums
    forward: _Forward | None = None

    def __call__(self, space: Workspace, block: int, before: dict[int, np.ndarray]) -> tuple[np.ndarray, ...]:
        bits, count, backward = self.f.bits, len(self.f.keys), self.forward is not None
        space.site.reserve(block_task_bytes(count, bits))
        rest = ((1 << count - bits) - 1) ^ block
        q, shares = sums.no_sums(bits), np.zeros((count, count))
        q[0] = q[0] if block else 0.0
        first = space.read(self.forward.keys[rest], [str(rest)])[str(rest)] if self.forward else q
        for sink, predecessor in before.items():
            (f,) = self.f.read(space, bits + sink, [rest if backward else block ^ 1 << sink], backward)
            sums.add_high_sink(q, predecessor, f, bits)
            if backward:
                shares[:, bits + sink] = self._shares(space, bits + sink, rest, first, f, predecessor)
        low = sums.no_sums(bits - 1, bits)
        for place in range(bits):
            space.site.check()
            (low[place],) = self.f.read(space, place, [rest if backward else block], backward)
        sums.add_low_sinks(q, low, bits)
        for place in range(bits if backward else 0):
            shares[:, place] = self._shares(space, place, rest, first, low[place], q)
        space.receipt.items += 1 << bits
        return q, shares if backward else q, np.where(block >> np.arange(count - bits) & 1, 0.0, np.inf)

    def _shares(
        self, space: Workspace, place: int, block: int, q: np.ndarray, f: np.ndarray, r: np.ndarray
    ) -> np.ndarray:
        """For each u, P(u → v, and v's predecessors lie in `block`). At u = v, that of the second alone."""
        assert self.forward is not None
        space.site.check()
        group, bits, shares = self.f.group, self.f.bits, np.zeros(len(self.f.keys))
        weights, shares[place] = sums.place_weights(q, f, r, min(place, bits), bits, self.forward.total)
        if shares[place] > _NEGLIGIBLE:
            lows = self.f.low_variables(place)
            shares[lows] = sums.low_parent_shares(weights, f)[: len(lows)]
            highs = [u for u in members(block) if group.variables[bits + u] in group.families[place].options]
            smaller = self.f.read(space, place, [block ^ 1 << u for u in highs], True)
            for u, without in zip(highs, smaller, strict=True):
                shares[bits + u] = sums.high_parent_share(weights, f, without)
        return shares


def _sweep(run: Run, name: str, phase: str, solver: _SumSolver) -> dict[int, str]:
    count, bits = len(solver.f.keys), solver.f.bits
    shape = Shape(name, phase, count - bits, 8 * 2.0**bits, block_seconds(count, bits))
    return sweep(run, shape, solver)  # type: ignore[arg-type]


def _forward(run: Run, name: str, phase: str, f: FamilySums) -> _Forward:
    keys = _sweep(run, f"{name}_forward", phase, _SumSolver(f))
    top = max(keys)
    return _Forward(keys, float(run.read(keys[top], [str(top)])[str(top)][(1 << f.bits) - 1]))


def _solve_group(run: Run, name: str, group: Group) -> Sections:
    scores = run.site.scores

    def layout() -> Sections:
        cores = run.place.cores()
        bits = block_bits_for(group, cores, run.options.block_bits)
        return {"layout": np.array([bits, *shard_bits_for(scores, group, cores)])}

    def sum_prior() -> Sections:
        f = sum_families(run, f"{name}_prior", group, bits, None)
        return {"total": np.array([_forward(run, f"{name}_prior", "prior", f).total])}

    bits, *shard_bits = run.remember(f"{name}.layout", layout)["layout"].tolist()
    prior = symmetric_prior_total(group, scores.problem.constraints.log_prior)
    if prior is None:
        prior = float(_stage(run, f"{name}_prior", sum_prior)["total"][0])
    f = sum_families(run, name, group, bits, shard_bits)
    forward = _forward(run, name, "forward", f)
    shares = np.zeros((len(group.variables),) * 2)
    blocks: dict[str, list[str]] = {}
    for block, key in sorted(_sweep(run, f"{name}_backward", "backward", _SumSolver(f, forward)).items()):
        blocks.setdefault(key, []).append(str(block))
    for key, names in blocks.items():
        shares += sum(run.read(key, names).values())
    return {"shares": shares / shares.diagonal(), "evidence": np.array([forward.total - prior])}


def _stage(run: Run, name: str, compute: Callable[[], Sections]) -> Sections:
    """A result that is computed once, after which the objects that led to it go."""
    lineage = run.lineage
    result = run.remember(f"{name}.result", compute)
    run.lineage = lineage
    run.drop(rf"{name}(?!\.result)[._].*")
    return result


def _check_room(run: Run, groups: list[Group]) -> None:
    """Refuse what cannot fit. On a cluster, the first task on each worker checks that worker's memory."""
    store, cores = run.site.store, run.place.cores()
    cost = cost_of(run.site.scores, groups, cores, run.options.block_bits)
    disk = shutil.disk_usage(store.folder or tempfile.gettempdir()).free + sum(store.sizes().values())
    if reason := refusal(cost, run.place.task_memory() * cores - memory_in_use(), disk):
        raise ValueError(reason)


def _solve(run: Run, groups: list[Group]) -> tuple[np.ndarray, float]:
    probabilities = np.zeros((len(run.site.scores.scorers),) * 2)
    evidence = [family.baseline for group in groups for family in group.families]
    linked = {f"G{number}": group for number, group in enumerate(groups) if len(group.variables) > 1}
    if waiting := [group for name, group in linked.items() if not run.has(run.key(f"{name}.result"))]:
        _check_room(run, waiting)
    for name, group in linked.items():
        result = _stage(run, name, partial(_solve_group, run, name, group))
        evidence.append(result["evidence"][0])
        for child, family, shares in zip(group.variables, group.families, result["shares"].T, strict=True):
            probabilities[family.options, child] = shares[np.isin(group.variables, family.options)].clip(0, 1)
            probabilities[family.required, child] = 1.0
    return probabilities, math.fsum(evidence)


def posteriors(problem: Problem, options: Running) -> Posteriors:
    """Raises ValueError if the job cannot fit, or meets a limit: part of a sum says nothing."""
    scores = LocalScores(problem)
    groups = groups_of(scores)
    with start_run(scores, options, "posteriors") as run:
        try:
            return Posteriors(*run.complete(lambda: _solve(run, groups)), tuple(run.reports))
        except Limit as limit:
            raise ValueError(limit.advice) from None
