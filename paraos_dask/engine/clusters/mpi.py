"""A cluster inside one MPI job, through dask-mpi: rank 0 schedules, rank 1 drives, the rest work."""

import logging
import socket
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import dask
from distributed import Client, Security
from distributed.utils import get_ip_interface, silence_logging_cmgr

from ...extras import require
from .credentials import tls_config
from .notices import dashboard_notice, has_dashboard, say
from .settings import HTTP_ADDRESS, SCHEDULER_CONFIG, WORKER_CONFIG
from .signals import unwinding_on_signals

SCHEDULER_RANK, DRIVER_RANK, FIRST_WORKER_RANK = 0, 1, 2
START_SECONDS = 300


@contextmanager
def mpi_cluster(interface: str | None = None, quiet: bool = False) -> Iterator[Client]:
    """Every rank calls this. One gets the client; the others serve it, and then exit with status 0."""
    world = _world()
    _agree_on_interface(world, interface)
    first = world.rank == SCHEDULER_RANK
    # The credentials go from rank to rank through MPI, so no shared folder holds them.
    tls, host = world.bcast((tls_config(Security.temporary()), socket.gethostname()) if first else None)
    config = SCHEDULER_CONFIG | WORKER_CONFIG | tls | {"scheduler-address": None}
    with dask.config.set(config), silence_logging_cmgr(logging.CRITICAL):
        client = _join(world, interface)
        try:
            with unwinding_on_signals():
                say(dashboard_notice(client, host), quiet)
                yield client
        finally:
            with suppress(OSError):  # the launcher may have ended the scheduler already
                client.shutdown()


def _world() -> Any:
    require("dask_mpi", "mpi")
    try:
        world = require("mpi4py.MPI", "mpi").COMM_WORLD
    except RuntimeError as error:
        raise ValueError(f"mpi4py finds no MPI library. Load your site's MPI module. ({error})") from error
    if world.size <= FIRST_WORKER_RANK:
        raise ValueError(
            f"MPI needs at least 3 ranks (scheduler, driver and worker), and has {world.size}. "
            "Start it as `mpirun -n 8 paraos ...` or with srun, using the MPI that mpi4py was built for."
        )
    return world


def _agree_on_interface(world: Any, interface: str | None) -> None:
    """Fail on all ranks together, and with one message, if any node lacks the interface."""
    complaint = None
    if interface is not None:
        try:
            get_ip_interface(interface)
        except ValueError as error:
            complaint = f"On {socket.gethostname()}: {error}"
    if complaints := [text for text in world.allgather(complaint) if text]:
        raise ValueError(complaints[0]) if world.rank == DRIVER_RANK else SystemExit(0)


def _join(world: Any, interface: str | None) -> Client:
    """Take this rank's part. Only the driver returns."""
    import dask_mpi

    try:
        is_driver = dask_mpi.initialize(
            interface=interface,
            protocol="tls",
            nthreads=1,
            dashboard=has_dashboard(),
            dashboard_address=HTTP_ADDRESS,
            worker_options={"dashboard_address": HTTP_ADDRESS, "death_timeout": START_SECONDS},
            comm=world,
            exit=False,
        )
        if not is_driver:
            raise SystemExit(0)
        client = Client()
        # All ranks are already up. One that joined after a short run had ended would wait for ever.
        client.wait_for_workers(world.size - FIRST_WORKER_RANK, timeout=START_SECONDS)
    except Exception:
        traceback.print_exc()
        world.Abort(1)  # a rank that just exits leaves the others blocked
        raise
    return client
