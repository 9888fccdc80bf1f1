"""The Q-phase for one group of variables: rounds of bounds, then the sweep, then the order."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ..lattice.subsets import restrict
from ..search.blocks import MOST_FULL_BITS, THIN_BYTES, Layout, last_variable, process
from ..search.bounds import Bounds
from ..search.candidates import Candidates
from ..search.forest import plant
from ..search.rounds import (
    CANDIDATE_BYTES,
    Effort,
    Findings,
    advance,
    dense_seconds,
    efforts_for,
)
from ..search.thin import Guide, thin_seconds
from .limits import Limit
from .run import Run
from .store import Sections
from .sweep import Shape, sweep
from .tasks import Task, Workspace

_USUAL_BLOCK_BITS = 22
_FULL_SWEEP_VARIABLES = 36  # beyond this, a sweep can only finish if nearly all of it is thin
_MOST_HIGH_VARIABLES = 30


def _pack(found: Findings) -> dict[str, np.ndarray]:
    sections = {"order": found.order, "range": np.array([found.gain, found.ceiling])}
    sections |= {"clusters": found.clusters, "undecided": found.undecided, **found.candidates._asdict()}
    return sections | (found.bounds._asdict() if found.bounds else {})


def _unpack(sections: Sections) -> Findings:
    bounds = Bounds(*(sections[name] for name in Bounds._fields)) if "tables" in sections else None
    candidates = Candidates(*(sections[name] for name in Candidates._fields))
    gain, ceiling = sections["range"].tolist()
    return Findings(
        candidates, sections["order"], gain, ceiling, sections["clusters"], bounds, sections["undecided"]
    )


def _round(
    space: Workspace, key: str, previous: str, effort: Effort, cores: int, insist: bool, last: bool
) -> None:
    known = _unpack(space.shared(previous))
    space.site.reserve(CANDIDATE_BYTES * len(known.candidates.masks))
    found = advance(known, effort, space.site.stop, min(space.site.threads, cores))
    space.receipt.items = len(found.candidates.masks)
    sweep_follows = insist if found.proven else last
    if found.proven and not insist:  # only the order is needed now
        found = found._replace(candidates=found.candidates.where(np.zeros(space.receipt.items, bool)))
    space.write(key, _pack(found if sweep_follows else found._replace(bounds=None)))


class _BlockSolver(NamedTuple):
    """Solves the blocks of one sweep, in any process."""

    key: str  # of the findings, with the variables in the sweep's order
    block_bits: int

    def __call__(self, space: Workspace, block: int, before: dict[int, np.ndarray]) -> tuple[np.ndarray, ...]:
        site, found = space.site, _unpack(space.shared(self.key))

        def build() -> Guide:
            assert found.bounds is not None
            forest = plant(found.candidates, site.stop, site.threads)
            site.check()
            return Guide(forest, found.bounds, found.gain)

        guide = partial(site.cached, f"guide of {self.key}", build) if found.bounds else None
        layout = Layout(found.candidates, self.block_bits, guide)
        if layout.break_even < np.inf or not found.bounds:
            site.reserve(site.threads * 12 * 2.0**self.block_bits)
        room = site.spare_memory() // site.threads // THIN_BYTES if found.bounds else 0
        solved = process(layout, block, before, room, site.stop)
        site.check()
        if solved is None:
            raise Limit("memory")
        space.receipt.items += solved.m.shape[-1]
        high = np.arange(found.candidates.variables - self.block_bits)
        if solved.full:
            return *solved, np.where(block >> high & 1, 0.0, np.inf)
        going = [np.count_nonzero(solved.q[2] >> self.block_bits + sink & 1) for sink in high]
        return *solved, 4 * thin_seconds(found.candidates) * np.array(going, float)


def choose_block_bits(variables: int, bounded: bool, cores: int, task_memory: int) -> int:
    """Low variables for each block: few enough that every core has blocks, and that a task's blocks fit."""
    wanted = (
        0 if dense_seconds(variables) < 0.03 else min(5 + round(2 * math.log2(cores)), variables - 16, 16)
    )
    if bounded and variables > _FULL_SWEEP_VARIABLES:
        return variables - wanted - 3
    fitting = int(math.log2(max(task_memory / (variables * 24), 1 << 12)))
    return min(variables - wanted, _USUAL_BLOCK_BITS if variables > 28 else 20, fitting)


def _renumbered(found: Findings, names: np.ndarray) -> Findings:
    """With variable names[i] called i, and the candidates sorted by mask."""
    bounds = found.bounds and found.bounds._replace(
        groups=found.bounds.groups[:, names],
        bits=found.bounds.bits[:, names],
        clusters=restrict(found.clusters, names),
    )
    candidates = found.candidates.among(names.tolist()).by_mask()
    return found._replace(candidates=candidates, bounds=bounds, clusters=restrict(found.clusters, names))


class OrderSearch:
    """The search for the best order of one group of variables. `found` is what is known so far."""

    def __init__(self, run: Run, name: str, candidates: Candidates) -> None:
        self.run, self.name = run, name
        self.found = Findings.at_first(candidates)

    def finish(self) -> None:
        run, lineage = self.run, self.run.lineage
        order = run.remember(f"{self.name}.order", self._search)["order"]
        run.lineage = lineage
        self.found = self.found._replace(order=order, bounds=None)
        run.drop(rf"{self.name}\.(?!order).*")
        run.forget_shared()

    def _search(self) -> Sections:
        run = self.run
        # Whoever chooses the blocks or σ wants to see the sweep run, so the rounds do not replace it.
        insist = run.options.block_bits is not None or run.options.sigma is not None

        def decide() -> Sections:
            return {"efforts": np.array(efforts_for(self.found.candidates, run.place.task_memory()), float)}

        efforts = run.remember(f"{self.name}.efforts", decide)["efforts"].tolist()
        key = run.key(f"{self.name}.start")
        if efforts:
            run.progress.begin("Bounding", len(efforts) + 1.0)
            run.progress.done = 1.0
            run.share(key, lambda: _pack(self.found))
        for number, (table_bits, estimates, beam, lp_seconds) in enumerate(efforts):
            effort = Effort(int(table_bits), int(estimates), int(beam), lp_seconds)
            previous, key = key, run.key(f"{self.name}.round{number}.0")
            run.progress.label = f"Bounding, round {number + 1} of at most {len(efforts)}"
            arguments = previous, effort, run.place.cores(), insist, number + 1 == len(efforts)
            run.level("bounds", number, [Task(key, _round, arguments)])
            run.forget_shared()
            sections = Workspace(run.site).shared(key)
            self.found = _unpack(sections)
            run.descend(sections)
            if self.found.proven:
                break
        return {"order": self.found.order if self.found.proven and not insist else self._sweep()}

    def _layout(self) -> Sections:
        run, found = self.run, self.found
        variables, bounded = found.candidates.variables, found.bounds is not None
        bits = run.options.block_bits
        if bits is None:
            bits = choose_block_bits(variables, bounded, run.place.cores(), run.place.task_memory())
        bits = min(bits, variables)
        if variables - bits > (_MOST_HIGH_VARIABLES if not bounded else 62) or (
            not bounded and bits > MOST_FULL_BITS + 4
        ):
            if run.options.block_bits is None:
                raise Limit("memory")
            raise ValueError(f"block_bits={bits} is out of reach for {variables} variables. Leave it out.")
        # High variables should split the live subsets evenly or, failing that, the candidates.
        sample = found.candidates.masks[:: len(found.candidates.masks) // 1024 + 1]
        fitness = found.undecided if bounded else (sample[:, None] >> np.arange(variables) & 1).sum(axis=0)
        return {"names": np.argsort(fitness, kind="stable"), "block_bits": np.array([bits])}

    def _sweep(self) -> np.ndarray:
        run = self.run
        layout = run.remember(f"{self.name}.layout", self._layout)
        names, bits, key = layout["names"], int(layout["block_bits"][0]), run.key(f"{self.name}.guide")
        run.forget_shared()
        run.site.reserve(64 * len(self.found.candidates.masks))
        run.share(key, lambda: _pack(_renumbered(self.found, names)))
        high = len(names) - bits
        shape = Shape(self.name, "orders", high, 9 * 2.0**bits, dense_seconds(len(names)) / 2**high)
        m_keys = sweep(run, shape, _BlockSolver(key, bits))  # type: ignore[arg-type]

        order, subset, loaded = [], (1 << len(names)) - 1, {}
        while subset:
            block = subset >> bits
            if str(block) not in loaded:
                loaded = run.read(m_keys[block], [str(block)])
            order.append(last_variable(loaded[str(block)], subset, bits))
            subset ^= 1 << order[-1]
        return np.asarray(names[order[::-1]])
