"""Context managers that start or join a Dask cluster, yield its client, and leave nothing running."""

import os
from contextlib import AbstractContextManager

from distributed import Client

from .batch import batch_cluster
from .description import read_description
from .jobs import Batch
from .local import local_cluster
from .mpi import mpi_cluster
from .remote import remote_cluster

__all__ = ["cluster", "job_script", "mpi_cluster", "remote_cluster"]


def cluster(where: int | str | os.PathLike[str], *, quiet: bool = False) -> AbstractContextManager[Client]:
    """Start a cluster for the length of a ``with`` block, and yield its client.

    ``where`` is a number of worker processes on this machine, or the path of a cluster file that
    describes SLURM, PBS or Grid Engine jobs. Lost jobs are replaced, and all are cancelled when the
    block ends, however it ends. ``quiet`` silences everything but warnings.
    """
    wanted = read_description(where) if isinstance(where, str | os.PathLike) else where
    return batch_cluster(wanted, quiet) if isinstance(wanted, Batch) else local_cluster(wanted, quiet)


def job_script(path: str | os.PathLike[str]) -> str:
    """The script that a cluster file submits for each job. Nothing is started or submitted."""
    wanted = read_description(path)
    if not isinstance(wanted, Batch):
        raise ValueError(f"{path} describes local processes, so it has no job script.")
    return wanted.sample_script()
