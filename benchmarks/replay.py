"""A simulated cluster and store under the engine's real driver, for scaling.py.

The driver plans every level as it always does, and its processor time goes on a simulated clock. Tasks
are not run: they take what the workload says, and leave outputs of the right shape.
"""

import heapq
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
from workload import Workload, timed

from paraos_dask.engine import q_phase, run, s_phase
from paraos_dask.engine.driver import Search
from paraos_dask.engine.running import Running
from paraos_dask.engine.store import size_of
from paraos_dask.engine.sweep import Shape, sweep
from paraos_dask.engine.tasks import Call, Receipt, Site, Task
from paraos_dask.engine.workers import Workers
from paraos_dask.scores.families import LocalScores, unscored
from paraos_dask.scores.walk import Sets
from paraos_dask.search.rounds import dense_seconds

CALLS = {"read": 2, "write": 4, "drop": 4}  # that wait for the file system, for each object
SLOTS = 2  # Dask gives a worker of one thread its next task before the present one ends
TASK_MEMORY = 6 << 30


@dataclass(frozen=True)
class Machine:
    """Times in seconds, and bandwidths in bytes a second."""

    costs: dict[str, float]  # measured: see efficiency.scheduler_costs and workload.store_costs
    latency: float
    bandwidth: float  # of the whole store
    link: float  # of one process

    def traffic(self, operation: str, size: float, sharers: int = 1, objects: int = 1) -> float:
        fixed = objects * (self.costs[operation] + CALLS[operation] * self.latency)
        return fixed + size * (self.costs["byte"] + 1 / min(self.link, self.bandwidth / sharers))


class Replay:
    """One run on so many workers. It stands in for both the store and the cluster."""

    folder, least_task_seconds = None, Workers.least_task_seconds

    def __init__(self, work: Workload, machine: Machine, workers: int, rounds: dict[Any, Any]) -> None:
        self.work, self.machine, self.workers = work, machine, workers
        self.rounds = rounds  # the rounds of bounds, which run for real, once for all replays
        self.elapsed: Counter[str] = Counter()  # simulated seconds, by what they went to
        self.useful = 0.0  # what one core would take, with no scheduler and no store
        self.tasks = 0
        self.objects: dict[str, Any] = {}
        self._held: list[set[str]] = [set() for _ in range(workers)]
        self._driving, self._since, self._block_bits = False, 0.0, 0
        self._shards: dict[Any, Any] = {}
        self._dropped: list[str] = []  # in the background, since the last level began

    @contextmanager
    def driving(self, on: bool) -> Iterator[None]:
        """Start or stop charging this process's time to the driver."""
        self._switch(on)
        yield
        self._switch(not on)

    def _switch(self, on: bool) -> None:
        self.elapsed["driver"] += self._driving * (time.process_time() - self._since)
        self._driving, self._since = on, time.process_time()

    def _charge(self, operation: str, size: int) -> None:
        self.elapsed["driver"] += self._driving * self.machine.traffic(operation, size)

    def sizes(self) -> dict[str, int]:
        return {}

    def exists(self, key: str) -> bool:
        return key in self.objects

    def read(self, key: str, names: Any = None) -> Any:
        self._charge("read", size_of(self.objects[key]))
        return self.objects[key]

    def hold(self, key: str, sections: Any) -> int:
        return 0

    def write(self, key: str, sections: Any, chunk_words: int = 0) -> int:
        self._charge("write", size_of(sections))
        self.objects[key] = sections
        return size_of(sections)

    def drop(self, key: str) -> None:
        if threading.current_thread() is threading.main_thread():
            self._charge("drop", 0)
        else:
            self._dropped.append(key)
        self.objects.pop(key, None)

    def cores(self) -> int:
        self.elapsed["driver"] += self.machine.costs["graph"]
        return self.workers

    def task_memory(self) -> int:
        self.elapsed["driver"] += self.machine.costs["graph"]
        return TASK_MEMORY

    def forget(self) -> None:
        self._held = [set() for _ in self._held]

    def run(self, name: str, tasks: Sequence[Task], done: Callable[[int, Receipt], None]) -> None:
        """Each task goes to the first worker with a free slot, once the scheduler has got to it."""
        phase, costs, sharers = name.split("_")[0], self.machine.costs, min(self.workers, len(tasks))
        model = {"scores": self._score, "bounds": self._bound, "orders": self._order}[phase]
        free = [(0.0, slot) for slot in range(SLOTS * self.workers)]
        ends, receipts = [0.0] * self.workers, []
        self.job.settle()
        # Dropping competes with the scheduler for the driver's process, and ends before the next level.
        dropped, self._dropped = len(self._dropped), []
        busy = dropped * costs["drop"]
        cleared = busy + dropped * CALLS["drop"] * self.machine.latency / run.DROPPING_THREADS
        with self.driving(False):
            for number, task in enumerate(tasks):
                slot = heapq.heappop(free)[1]
                worker = slot % self.workers
                receipt, shared = model(task, sharers)
                seconds = receipt.seconds + costs["worker"]
                for key in set(shared) - self._held[worker]:
                    seconds += self.machine.traffic("read", size_of(self.objects[key]), sharers)
                    self._held[worker].add(key)
                seconds += sum(self.machine.traffic("write", n, sharers) for n in receipt.written.values())
                handed = (number + 1) * costs["scheduler"]
                ends[worker] = max(ends[worker], handed + min(handed, busy)) + seconds
                heapq.heappush(free, (ends[worker], slot))
                receipts.append(receipt)
            self.elapsed[phase] += max(*ends, cleared) + costs["graph"]
            self.tasks += len(tasks)
            self._shards.clear()
        for number, receipt in enumerate(receipts):
            done(number, receipt)

    def _split(self, level: int, child: int, shards: int) -> tuple[float, list[Any]]:
        """What it costs a task to pick its blocks, and for each shard its seconds and its output."""
        own, following = self.work.levels[level][child], self.work.levels[level + 1][child]
        picking, owners = timed(s_phase.shards_of, child, own.masks, len(self.work.levels[0]), shards)

        def groups(masks: np.ndarray, of: np.ndarray) -> list[np.ndarray]:
            ends = np.cumsum(np.bincount(of, minlength=shards))
            return np.split(masks[np.argsort(of, kind="stable")], ends[:-1])

        found = groups(np.repeat(own.masks, own.found), np.repeat(owners, own.found))
        opened = groups(following.masks, owners[following.origins])
        entries = [
            (Sets(masks, masks), unscored(blocks)) for masks, blocks in zip(found, opened, strict=True)
        ]
        return picking, list(zip(np.bincount(owners, own.seconds, shards), entries, strict=True))

    def _score(self, task: Task, sharers: int) -> tuple[Receipt, list[str]]:
        _, earlier, pieces = task.arguments
        seconds, entries = [], []
        for child, shard, shards in pieces:
            if child not in self._shards:
                self._shards[child] = self._split(len(earlier), child, shards)
            picking, outputs = self._shards[child]
            self.useful += outputs[shard][0]
            seconds.append(outputs[shard][0] + picking + self.work.prepare_seconds)
            entries.append(outputs[shard][1])
        self.objects[task.key] = packed = s_phase._pack(entries)
        size = size_of(packed)
        carried = size <= s_phase._CARRIED_BYTES
        # A partition in a receipt passes through the scheduler, which shares the driver's process.
        self.elapsed["driver"] += carried * 2 * self.machine.traffic("read", size, objects=0)
        summary = s_phase._Summary(seconds, packed if carried else None)
        return Receipt(summary, seconds=sum(seconds), written={task.key: size}), earlier

    def _bound(self, task: Task, sharers: int) -> tuple[Receipt, list[str]]:
        previous, effort, _, *settings = task.arguments
        name = previous.split("-")[0], effort, *settings
        if name not in self.rounds:
            self.rounds[name] = timed(Call(task), self.site)[0], self.objects[task.key]
        seconds, self.objects[task.key] = self.rounds[name]
        self.useful += seconds
        return Receipt(seconds=seconds, written={task.key: size_of(self.objects[task.key])}), [previous]

    def _order(self, task: Task, sharers: int) -> tuple[Receipt, list[str]]:
        q_key, high, blocks, inputs = task.arguments
        subsets, loaded = 1 << self._block_bits, sum(map(len, inputs.values()))
        seconds = len(blocks) * subsets * self.work.subset_seconds
        self.useful += seconds
        seconds += self.machine.traffic("read", 8 * subsets * loaded, sharers, len(inputs))
        onward = np.where(np.array(blocks)[:, None] >> np.arange(high) & 1, 0.0, np.inf)
        written = {q_key: 8 * subsets * len(blocks), task.key: subsets * len(blocks)}
        return Receipt(onward, seconds=seconds, written=written), []

    def _start(self, scores: LocalScores, block_bits: int | None) -> Any:
        self.site = Site(scores, self, 1 << 50, 1)
        self.job = run.Run(self.site, self, Running(progress=False, block_bits=block_bits))
        return self.job

    def _full_sweep(self, job: Any, variables: int) -> np.ndarray:
        bits = self._block_bits = q_phase.choose_block_bits(variables, False, self.workers, TASK_MEMORY)
        high = variables - bits
        # The solver is never called, so its place carries the number of high variables.
        sweep(job, Shape("C", "orders", high, 9 * 2.0**bits, dense_seconds(variables) / 2**high), high)
        return np.arange(variables)

    def unpruned(self, scores: LocalScores, variables: int) -> "Replay":
        """The Q-phase alone, if no bound pruned anything."""
        with self.driving(True):
            self._full_sweep(self._start(scores, None), variables)
        return self

    def search(self, scores: LocalScores, block_bits: int | None) -> "Replay":
        """The whole search. A sweep that the rounds leave to do counts as one that prunes nothing."""
        job = self._start(scores, block_bits)
        search = Search(job)
        scoring = search.score

        def score() -> Any:
            setup, _ = scoring()
            job.options = Running(progress=False)
            return setup, self.work.candidates

        def full_sweep(orders: q_phase.OrderSearch) -> np.ndarray:
            return self._full_sweep(job, orders.found.candidates.variables)

        search.score = score
        self.elapsed["driver"] += self.work.setup_seconds
        self.useful += self.work.setup_seconds
        with mock.patch.object(q_phase.OrderSearch, "_sweep", full_sweep), self.driving(True):
            search.solve()
        return self
