"""One run of a job: level graphs over a store, resumed, watched and reported."""

import math
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import dask
import numpy as np
import xxhash

from ..scores.families import LocalScores
from .folder import OBJECT_KEY, claimed, fingerprint, update_record
from .limits import Limit, memory_allowed, usable_cores
from .progress import Progress
from .running import Running
from .solution import LevelReport
from .store import Damaged, Sections, Store, digest_of
from .tasks import Receipt, Site, Stopped, Task, Workspace
from .threads import Threads

if TYPE_CHECKING:
    from .workers import Workers

Result = TypeVar("Result")

DROPPING_THREADS = 32
SCHEDULER_SECONDS = 2e-3  # for each task, during which no other is handed out
_WATCH_SECONDS = 0.05
_TASKS_PER_CORE = 24
_LONGEST_TASK_SECONDS = 5.0
_STORE_MEMORY = 1 << 30
_ORIGIN = "0" * 16


class Run:
    """The driver's side of a run.

    Every object's key ends in the lineage: a digest of the plans that led to it. So whatever is found in
    the store under a key was computed from the same plans, even after a loss or with other workers.
    """

    def __init__(self, site: Site, place: "Threads | Workers", options: Running) -> None:
        self.site, self.place, self.options = site, place, options
        self.progress = Progress(options.progress)
        self.reports: list[LevelReport] = []
        self.lineage = _ORIGIN
        self._lasting = options.store is not None
        self._sizes = {key: size for key, size in site.store.sizes().items() if OBJECT_KEY.fullmatch(key)}
        self._present = set(filter(site.store.exists, self._sizes))
        self._plans: dict[str, Sections] = {}
        self._deadline = time.monotonic() + (options.time_limit or math.inf)
        self._reached: str | None = None
        self._dropping: list[Future[None]] = []

    def key(self, name: str) -> str:
        return f"{name}-{self.lineage}"

    def has(self, key: str) -> bool:
        return key in self._present

    def read(self, key: str, names: Sequence[str] | None = None) -> dict[str, np.ndarray]:
        self.site.check()
        return self.site.store.read(key, names)

    def write(self, key: str, sections: Sections) -> None:
        workspace = Workspace(self.site)
        workspace.write(key, sections)
        self._note(workspace.receipt)

    def share(self, key: str, build: Callable[[], Sections]) -> Sections:
        """An object for many tasks to read, built unless the store has it."""
        if not self.has(key):
            self.site.cache[key] = sections = build()
            self.site.check()
            if size := self.site.store.hold(key, sections):
                self._note(Receipt(written={key: size}))
            else:
                self.write(key, sections)
        return Workspace(self.site).shared(key)

    def forget_shared(self) -> None:
        self.site.cache.clear()
        self.place.forget()

    def remember(self, name: str, decide: Callable[[], Sections]) -> Sections:
        """A plan, decided once: a resumed run gets the same one. It joins the lineage."""
        key = self.key(name)
        if key not in self._plans:
            self._plans[key] = self.read(key) if self.has(key) else decide()
            if self._lasting and not self.has(key):
                self.write(key, self._plans[key])
        self.descend(self._plans[key])
        return self._plans[key]

    def descend(self, sections: Sections) -> None:
        self.lineage = xxhash.xxh3_64_hexdigest((self.lineage + digest_of(sections)).encode())

    def drop(self, pattern: str) -> None:
        """Remove the objects whose whole name, before the lineage, matches."""
        keys = list(filter(re.compile(rf"(?:{pattern})-\w+").fullmatch, self._sizes))
        self.settle()
        if len(keys) > DROPPING_THREADS and not isinstance(self.place, Threads):
            # A shared file system answers each call slowly, but many at once. The next level need not wait.
            pool = ThreadPoolExecutor(DROPPING_THREADS, "paraos-drop")
            shares = (keys[first::DROPPING_THREADS] for first in range(DROPPING_THREADS))
            self._dropping = [pool.submit(self._remove, share) for share in shares]
            pool.shutdown(wait=False)
        else:
            self._remove(keys)
        for key in keys:
            self._present.discard(key)
            del self._sizes[key]

    def _remove(self, keys: list[str]) -> None:
        for key in keys:
            self.site.store.drop(key)

    def settle(self) -> None:
        """Wait until what was dropped is gone, as it must be before its key is written again."""
        while self._dropping:
            self._dropping.pop().result()

    def task_seconds(self, level_seconds: float) -> float:
        """How long each task of a level should last, to keep all cores busy at little overhead."""
        cores = self.place.cores()
        each, least = level_seconds / cores, max(self.place.least_task_seconds, cores * SCHEDULER_SECONDS / 2)
        # Overhead grows with the number of tasks, and idling at the end of the level with their length.
        tasks_each = min(max(int(math.sqrt(each / least)), 1), _TASKS_PER_CORE)
        fed = min(cores * SCHEDULER_SECONDS, each)  # shorter tasks would wait for the scheduler
        return min(max(each / tasks_each, self.place.least_task_seconds / 4, fed), _LONGEST_TASK_SECONDS)

    def level(self, phase: str, level: int, tasks: Sequence[Task]) -> list[Receipt | None]:
        """Run one Dask graph, without the tasks whose output is stored. Those get no receipt."""
        self.site.check()
        start = time.perf_counter()
        receipts: list[Receipt | None] = [None] * len(tasks)
        waiting = [i for i, task in enumerate(tasks) if not self.has(task.key)]
        self.progress.done += sum(task.work for task in tasks if self.has(task.key))
        if not waiting:
            return list(receipts)
        outputs = re.sub(r"\d+-", r"\\d+-", tasks[0].key)
        self._record(stage=f"{phase}, level {level}", tasks=len(tasks), outputs=outputs, finished=False)

        def done(position: int, receipt: Any) -> None:
            receipts[waiting[position]] = receipt
            self._note(receipt)
            self.progress.done += tasks[waiting[position]].work

        try:
            # Tasks are listed longest first. Left alone, a cluster would take them by their keys as text.
            with dask.annotate(priority=lambda key: -key[1]):
                self.place.run(f"{phase}_level{level}", [tasks[i] for i in waiting], done)
        finally:
            self._report(phase, level, time.perf_counter() - start, [r for r in receipts if r is not None])
        return list(receipts)

    def complete(self, job: Callable[[], Result]) -> Result:
        """Run a job, and again from the store whenever an object proves damaged. Raises Limit at a limit."""
        damaged: list[str] = []
        while True:
            try:
                self.site.stop[0], self.lineage = self._reached is not None, _ORIGIN
                result = job()
                self._record(finished=True)
                return result
            except Stopped:
                raise Limit(self._reached or "time") from None
            except MemoryError:
                raise Limit("memory") from None
            except Damaged as error:
                if damaged.count(error.key) == 2:
                    raise ValueError(
                        f"The block {error.key} in the store keeps reading back damaged."
                    ) from error
                damaged.append(error.key)
                # A sweep has dropped the levels that the object came from, so it starts again.
                name = error.key.split("-")[0]
                sweep = re.match(r"(\w+)\.[QM]\d", name)
                self.drop(rf"{sweep[1]}\.[QM]\d.*" if sweep else re.escape(name))
                self.settle()
                self.forget_shared()

    def watch(self, ended: threading.Event) -> None:
        """Until the run ends, draw its progress, and stop its kernels at a limit."""
        while not ended.wait(_WATCH_SECONDS):
            if self._reached is None and time.monotonic() > self._deadline:
                self._reached = "time"
            if self._reached is None and self.site.spare_memory() < 0:
                self._reached = "memory"
            if self._reached:
                self.site.stop[0] = 1
            self.progress.draw()

    def _note(self, receipt: Receipt) -> None:
        self._sizes.update(receipt.written)
        self._present.update(receipt.written)

    def _record(self, **entries: Any) -> None:
        if self._lasting and self.site.store.folder:
            update_record(self.site.store.folder, **entries)

    def _report(self, phase: str, level: int, wall: float, receipts: list[Receipt]) -> None:
        items, read = sum(r.items for r in receipts), sum(r.bytes_read for r in receipts)
        seconds, traffic = sum(r.seconds for r in receipts), sum(r.store_seconds for r in receipts)
        written, size = sum(sum(r.written.values()) for r in receipts), sum(self._sizes.values())
        self.reports.append(
            LevelReport(
                phase, level, len(receipts), items, wall, seconds - traffic, traffic, read, written, size
            )
        )


def client_for(options: Running) -> Any:
    """The client that was named or is active, if any."""
    if options.client is not None or options.threads is not None or "distributed" not in sys.modules:
        return options.client
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


@contextmanager
def start_run(scores: LocalScores, options: Running, purpose: str) -> Iterator[Run]:
    """Open the store and the workers for one job, and leave nothing behind but the user's own store."""
    with ExitStack() as stack:
        client, memory = client_for(options), memory_allowed(options.memory_limit)
        folder = None if options.store is None else Path(options.store).expanduser().resolve()
        if client is not None and folder is None:
            # On a cluster the working folder is usually shared, and the usual temporary one is not.
            local = re.match(r"inproc:|\w+://127\.", client.scheduler.address)
            temporary = tempfile.TemporaryDirectory("", "paraos-", None if local else Path.cwd(), True)
            folder = Path(stack.enter_context(temporary))
        if folder is not None:
            stack.enter_context(claimed(folder, fingerprint(scores, purpose)))
        store = Store(folder, 0 if folder else min(memory // 8, _STORE_MEMORY))
        stack.callback(store.close)
        site = Site(scores, store, memory, options.threads or usable_cores())
        if client is None:
            place: Threads | Workers = Threads(site)
        else:
            from . import workers

            place = workers.Workers(client, site, options.memory_limit)
        stack.callback(place.close)
        run, ended = Run(site, place, options), threading.Event()
        stack.callback(run.settle)
        stack.callback(run.progress.close)
        watchdog = threading.Thread(target=run.watch, args=(ended,), name="paraos-watchdog", daemon=True)
        watchdog.start()
        stack.callback(watchdog.join)
        stack.callback(ended.set)
        yield run
