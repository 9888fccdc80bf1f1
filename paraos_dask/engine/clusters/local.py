"""Worker processes on this machine."""

import asyncio
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security

from .notices import dashboard_notice, has_dashboard, say
from .settings import HTTP_ADDRESS, LOOPBACK, SCHEDULER_CONFIG, WORKER_CONFIG, WORKER_ENVIRONMENT
from .signals import unwinding_on_signals

# Each worker is a Python process of a few hundred megabytes, so a slip of the finger is refused.
MOST_WORKERS_PER_CORE = 8
GRACE_SECONDS = 1

# A terminal sends Ctrl-C to the workers too. It is for the driver alone, which then ends them in order.
IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"


@contextmanager
def local_cluster(workers: int, quiet: bool = False) -> Iterator[Client]:
    """Single-threaded workers on loopback. TLS keeps out the machine's other users."""
    _check_count(workers)
    config = SCHEDULER_CONFIG | WORKER_CONFIG | {"distributed.nanny.pre-spawn-environ": WORKER_ENVIRONMENT}
    with (
        unwinding_on_signals(),
        _restoring_environment(),
        dask.config.set(config),
        LocalCluster(
            n_workers=int(workers),
            threads_per_worker=1,
            host=LOOPBACK,
            protocol="tls://",
            security=Security.temporary(),
            dashboard_address=HTTP_ADDRESS,
            worker_dashboard_address=HTTP_ADDRESS,
            scheduler_kwargs={"dashboard": has_dashboard()},
            preload=[IGNORE_CTRL_C, *dask.config.get("distributed.worker.preload")],
            silence_logs=logging.CRITICAL,
        ) as processes,
        Client(processes) as client,
    ):
        try:
            say(dashboard_notice(client), quiet)
            yield client
        finally:
            processes.sync(_stop_workers, processes)


async def _stop_workers(processes: LocalCluster) -> None:
    """Dask would wait seconds for running tasks, whose results nobody wants any more."""
    closing = (nanny.close(timeout=GRACE_SECONDS) for nanny in processes.workers.values())
    await asyncio.gather(*closing, return_exceptions=True)


def _check_count(workers: int) -> None:
    if isinstance(workers, bool) or not isinstance(workers, Integral) or workers < 1:
        raise ValueError(f"The number of workers must be a whole number, 1 or more, not {workers!r}.")
    excess = f"{workers} workers would share this machine's {CPU_COUNT} usable cores"
    if workers > MOST_WORKERS_PER_CORE * CPU_COUNT:
        raise ValueError(f"{excess}. Ask for {CPU_COUNT}, or use a cluster file to reach other machines.")
    if workers > CPU_COUNT:
        say(f"Warning: {excess}; {CPU_COUNT} would be faster.")


@contextmanager
def _restoring_environment() -> Iterator[None]:
    """Dask sets the workers' variables in this process, where they would outlive the cluster."""
    unset = [name for name in WORKER_ENVIRONMENT if name not in os.environ]
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)
