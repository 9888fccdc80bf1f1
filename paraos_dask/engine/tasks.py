"""What a task has to work with, in whichever process it runs."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..scores.families import LocalScores
from .limits import Limit, memory_in_use
from .store import Sections, Store, size_of

Value = TypeVar("Value")


class Stopped(Exception):
    """The task was told to stop, and stored nothing."""


class Site:
    """One process's part in a run, shared by its threads."""

    def __init__(self, scores: LocalScores, store: Store, memory: int, threads: int) -> None:
        self.scores, self.store, self.memory, self.threads = scores, store, memory, threads
        self.stop = np.zeros(1, np.int64)  # kernels return early once this is set
        self.cache: dict[str, Any] = {}
        self._lock = threading.RLock()

    def cached(self, key: str, build: Callable[[], Value]) -> Value:
        """The value that every task in this process shares under `key`."""
        with self._lock:
            cache = self.cache  # a worker may swap it for an empty one meanwhile
            if key not in cache:
                cache[key] = build()
            return cache[key]  # type: ignore[no-any-return]

    def spare_memory(self) -> int:
        return self.memory - memory_in_use()

    def reserve(self, size: float) -> None:
        """Raise Limit unless `size` more bytes fit in memory."""
        if size > 1 << 24 and size > self.spare_memory():
            raise Limit("memory")

    def check(self) -> None:
        if self.stop[0]:
            raise Stopped


@dataclass
class Receipt:
    """All that a task returns through Dask."""

    summary: Any = None
    items: int = 0
    seconds: float = 0.0
    store_seconds: float = 0.0
    bytes_read: int = 0
    written: dict[str, int] = field(default_factory=dict)


class Workspace:
    """A task's view of its process and of the store, whose traffic it counts."""

    def __init__(self, site: Site) -> None:
        self.site, self.receipt = site, Receipt()

    def read(self, key: str, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
        start = time.perf_counter()
        sections = self.site.store.read(key, names)
        self.receipt.store_seconds += time.perf_counter() - start
        self.receipt.bytes_read += size_of(sections)
        return sections

    def shared(self, key: str) -> dict[str, np.ndarray]:
        """An object that many tasks need, read once in each process. Do not change it."""
        return self.site.cached(key, lambda: self.read(key))

    def write(self, key: str, sections: Sections, chunk_words: int = 0) -> None:
        self.site.check()  # a stopped kernel leaves partial results
        self.site.reserve(2 * size_of(sections))
        start = time.perf_counter()
        self.receipt.written[key] = self.site.store.write(key, sections, chunk_words)
        self.receipt.store_seconds += time.perf_counter() - start


class Task(NamedTuple):
    """A call function(workspace, key, *arguments), which ends by writing the object `key`."""

    key: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    work: float = 1.0  # its share of the level, for the progress bar


class Call:
    """A task as a Dask graph holds it. Dask does not look inside, so no argument is mistaken for a key."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def __call__(self, site: Site) -> Receipt:
        site.check()
        workspace, start = Workspace(site), time.perf_counter()
        try:
            workspace.receipt.summary = self.task.function(workspace, self.task.key, *self.task.arguments)
        except MemoryError:
            raise Limit("memory") from None
        workspace.receipt.seconds = time.perf_counter() - start
        return workspace.receipt
