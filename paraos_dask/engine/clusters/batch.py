"""A scheduler in this process, with workers in batch jobs."""

import logging
import shutil
import socket
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import dask
from distributed import Client, Scheduler, Security, SpecCluster

from .credentials import credentials_folder
from .jobs import Batch
from .keeper import Keeper
from .notices import dashboard_notice, has_dashboard, say
from .settings import HTTP_ADDRESS, SCHEDULER_CONFIG
from .signals import unwinding_on_signals

TICK_SECONDS = 0.25


class _BatchClient(Client):
    """A client that raises once no worker can come. Closed, a plain one answers from its cache for ever."""

    failure: Exception | None = None

    def sync(self, *args: Any, **kwargs: Any) -> Any:
        if self.failure is not None:
            raise self.failure
        return super().sync(*args, **kwargs)


@contextmanager
def batch_cluster(batch: Batch, quiet: bool = False) -> Iterator[Client]:
    """Yield a client as soon as the first job is queued. Workers join as their jobs start."""
    command = str(batch.queue.job_class.submit_command)
    if shutil.which(command) is None:
        raise ValueError(
            f"There is no {command} here. Run this on a {batch.queue.title} login node, or use local workers."
        )
    security = Security.temporary()
    with (
        unwinding_on_signals(),
        dask.config.set(SCHEDULER_CONFIG),
        credentials_folder(security, batch.credentials_parent) as credentials,
        _start_scheduler(batch, security) as head,
        _BatchClient(head) as client,
    ):
        address = head.scheduler.contact_address or head.scheduler_address
        keeper = Keeper(batch, lambda name: batch.job(address, name, credentials), quiet)
        with _keeping(keeper, client):
            say(f"{batch.queue.title} jobs wanted: {batch.jobs}. Logs: {batch.log_directory}", quiet)
            say(dashboard_notice(client, socket.gethostname()), quiet)
            yield client


def _start_scheduler(batch: Batch, security: Security) -> SpecCluster:
    options = {"port": 0, "dashboard": has_dashboard(), "dashboard_address": HTTP_ADDRESS}
    options |= batch.scheduler_options | {"protocol": "tls://", "security": security}
    try:
        return SpecCluster(
            scheduler={"cls": Scheduler, "options": options}, security=security, silence_logs=logging.CRITICAL
        )
    except RuntimeError as error:
        raise ValueError(
            f"{error}. Check `interface` and `scheduler-options` in the cluster file."
        ) from error


@contextmanager
def _keeping(keeper: Keeper, client: _BatchClient) -> Iterator[None]:
    """Run the keeper on a thread, where no signal can land between submitting a job and noting its id.

    If the keeper gives up, it closes the client, so that nobody waits for ever. Its error then
    replaces the one that the closed client caused.
    """
    head = client.cluster
    started, stop = threading.Event(), threading.Event()

    def keep() -> None:
        try:
            while not stop.is_set():
                workers = list(head.scheduler_info["workers"].values())
                now = time.monotonic()
                keeper.step([worker["name"] for worker in workers], now)
                started.set()
                if not keeper.short or now < keeper.next_question:
                    stop.wait(TICK_SECONDS)
        except Exception as error:
            client.close()
            client.failure = error
            raise
        finally:
            started.set()
            keeper.cancel_all()

    with ThreadPoolExecutor(1, thread_name_prefix="paraos-jobs") as thread:
        keeping = thread.submit(keep)
        try:
            started.wait()
            if client.failure is not None:
                keeping.result()
            yield
        finally:
            stop.set()
            keeping.result()
