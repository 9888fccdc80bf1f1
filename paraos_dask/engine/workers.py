"""Running level graphs on the workers of a `distributed` client."""

import logging
import queue
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakSet

import distributed
from dask.utils import parse_bytes
from threadpoolctl import threadpool_limits

from ..data.problem import Problem
from ..scores.families import LocalScores
from ..version import __version__
from .clusters.notices import has_dashboard, say
from .folder import read_record, update_record
from .limits import Limit, memory_allowed
from .store import Store
from .tasks import Call, Receipt, Site, Stopped, Task

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 3.0
_USABLE = 0.78  # by default Dask pauses a worker at 80% of its limit, and it would never free the memory
_OUT_OF_MEMORY = 2  # as a site's reason to stop

_sites: dict[str, Site] = {}
_sites_lock = threading.Lock()
_announced: WeakSet[distributed.Client] = WeakSet()


@dataclass(frozen=True)
class _Job:
    """What a worker needs to join a run."""

    problem: Problem
    folder: Path
    token: str
    memory_limit: int | str | None
    version: str

    def __call__(self) -> "_Job":
        return self


def _verify(folder: Path, token: str, version: str) -> None:
    if version != __version__:
        raise ValueError(
            f"A worker runs paraos-dask {__version__}, not {version}. Install one version everywhere."
        )
    with suppress(ValueError):
        if read_record(folder).get("run") == token:
            return
    raise ValueError(
        f"A worker cannot see the store {folder}. Set store to a folder on a shared file system."
    )


def _site_for(job: _Job) -> Site:
    with _sites_lock:
        if job.token not in _sites:
            _verify(job.folder, job.token, job.version)
            threadpool_limits(1)
            worker = distributed.get_worker()
            own_limit = int(_USABLE * (worker.memory_manager.memory_limit or 1 << 62))
            memory = min(memory_allowed(job.memory_limit), own_limit)
            _sites[job.token] = Site(
                LocalScores(job.problem), Store(job.folder), memory, worker.state.nthreads
            )
            threading.Thread(target=_watch_memory, args=(_sites[job.token],), daemon=True).start()
        return _sites[job.token]


def _watch_memory(site: Site) -> None:
    while not site.stop[0]:
        time.sleep(_POLL_SECONDS)
        if site.spare_memory() < 0:
            site.cache, site.stop[0] = {}, _OUT_OF_MEMORY


class _WorkerCall(Call):
    def __init__(self, task: Task, epoch: int) -> None:
        super().__init__(task)
        self.epoch = epoch

    def __call__(self, job: _Job) -> Receipt:  # type: ignore[override]
        site = _site_for(job)
        with _sites_lock:
            if site.cache.get("epoch") != self.epoch:
                site.cache = {"epoch": self.epoch}
        try:
            return super().__call__(site)
        except Stopped:
            if site.stop[0] == _OUT_OF_MEMORY:
                raise Limit("memory") from None
            raise


def _leave(token: str) -> None:
    if site := _sites.pop(token, None):
        site.stop[0] = 1


def _announce(client: distributed.Client) -> None:
    """In a notebook, show a client's dashboard once. Our own clusters, which all use TLS, have done so."""
    if "ipykernel" in sys.modules and client not in _announced:
        _announced.add(client)
        if not client.scheduler.address.startswith("tls:") and has_dashboard() and client.dashboard_link:
            say(f"Dashboard: {client.dashboard_link}")


class Workers:
    """A client's workers, however many there are from moment to moment. The caller owns the client."""

    least_task_seconds = 0.04

    def __init__(self, client: distributed.Client, site: Site, memory_limit: int | str | None) -> None:
        assert site.store.folder is not None
        _announce(client)
        self._client, self._site, self._epoch = client, site, 0
        self._job = _Job(site.scores.problem, site.store.folder, uuid.uuid4().hex, memory_limit, __version__)
        update_record(self._job.folder, run=self._job.token)
        if read_record(self._job.folder).get("run") != self._job.token:
            raise ValueError(f"The disk of the store {self._job.folder} is full. Free some space.")
        client.run(_verify, self._job.folder, self._job.token, __version__)
        # Submitted and not scattered, so that the scheduler can make it again when workers are lost.
        self._job_future = client.submit(self._job, key=f"problem-{self._job.token}")

    def _workers(self) -> list[dict[str, int]]:
        """The workers, once there is one."""
        since, told = time.monotonic(), False
        while not (workers := self._client.scheduler_info(n_workers=-1)["workers"]):
            self._site.check()
            if self._client.status != "running":
                raise ValueError("The client was closed before any worker joined it.")
            if not told and time.monotonic() - since > _PATIENCE_SECONDS:
                logging.getLogger("paraos_dask").warning(
                    "Waiting for a worker to join %s.", self._client.scheduler.addr
                )
                told = True
            time.sleep(_POLL_SECONDS)
        return list(workers.values())

    def cores(self) -> int:
        return sum(worker["nthreads"] for worker in self._workers())

    def task_memory(self) -> int:
        wanted = parse_bytes(self._job.memory_limit or 1 << 62)
        return min(
            min(int(_USABLE * (worker["memory_limit"] or self._site.memory)), wanted) // worker["nthreads"]
            for worker in self._workers()
        )

    def run(self, name: str, tasks: Sequence[Task], done: Callable[[int, Receipt], None]) -> None:
        """Run one graph, reporting each task as it ends."""
        group = f"{name}-{uuid.uuid4().hex}"
        graph = {
            (group, i): (_WorkerCall(task, self._epoch), self._job_future) for i, task in enumerate(tasks)
        }
        futures = self._client.get(graph, list(graph), sync=False)
        positions = {future.key: i for i, future in enumerate(futures)}
        finished: queue.SimpleQueue[distributed.Future] = queue.SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        try:
            left = len(futures)
            while left:
                self._site.check()
                with suppress(queue.Empty):
                    batch = [finished.get(timeout=_POLL_SECONDS)]
                    batch += [finished.get() for _ in range(finished.qsize())]
                    for future, receipt in zip(batch, self._client.gather(batch), strict=True):
                        done(positions[future.key], receipt)
                    left -= len(batch)
        except BaseException as error:
            self._client.cancel(futures)
            self._dismiss()
            if isinstance(error, distributed.KilledWorker):
                raise ValueError(
                    "Workers keep dying on one task. Look in their logs, and give them more memory or time."
                ) from error
            raise

    def forget(self) -> None:
        """Have each worker empty its cache before its next task."""
        self._epoch += 1

    def _dismiss(self) -> None:
        """Stop the workers' kernels, without waiting long for one that has just died."""

        def tell() -> None:
            with suppress(Exception):
                self._client.run(_leave, self._job.token, on_error="ignore")

        messenger = threading.Thread(target=tell, daemon=True)
        messenger.start()
        messenger.join(_PATIENCE_SECONDS)

    def close(self) -> None:
        if self._client.status == "running":
            self._job_future.release()
            self._dismiss()
