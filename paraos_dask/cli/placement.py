"""The flags that say where tasks run."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import click

from .declaring import Flag, group, switch

PLACES = ("threads", "workers", "scheduler", "cluster", "mpi")

CLUSTER = group(
    "Cluster (default: threads in this process)",
    Flag(["--workers"], type=int, metavar="N", help="Start N worker processes on this machine."),
    Flag(["--scheduler"], metavar="ADDRESS", help="Use a running Dask scheduler."),
    Flag(["--cluster"], metavar="FILE", help="Submit the SLURM, PBS or Grid Engine jobs of a cluster file."),
    switch("--dry-run", help="Print the job script of --cluster, and stop."),
    switch("--mpi", help="Use the ranks of mpirun or srun."),
    Flag(["--interface"], metavar="NAME", help="The network for --mpi, such as ib0."),
)


def check_placement(options: dict[str, Any]) -> None:
    """Refuse flags that contradict each other, and end the command here if it is a dry run."""
    if len(places := [f"--{name}" for name in PLACES if name in options]) > 1:
        raise ValueError(f"{' and '.join(places)} each say where to run. Choose one.")
    if "interface" in options and "mpi" not in options:
        raise ValueError("--interface needs --mpi. For --cluster, set `interface` in the cluster file.")
    if "dry_run" in options:
        if "cluster" not in options:
            raise ValueError("--dry-run needs --cluster FILE. To see what a search costs, run `paraos plan`.")
        from ..engine.clusters import job_script

        click.echo(job_script(options["cluster"]), nl=False)
        click.get_current_context().exit()


@contextmanager
def placed(options: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Start the cluster that the flags name. Yield the other options, with its client."""
    rest = {name: value for name, value in options.items() if name not in {flag.name for flag in CLUSTER}}
    if len(rest) == len(options):
        yield rest
        return
    from ..engine import clusters

    quiet = options.get("progress") is False
    place: AbstractContextManager[Any]
    if "mpi" in options:
        place = clusters.mpi_cluster(options.get("interface"), quiet)
    elif "scheduler" in options:
        place = clusters.remote_cluster(options["scheduler"], quiet)
    else:
        place = clusters.cluster(options["workers" if "workers" in options else "cluster"], quiet=quiet)
    with place as client:
        yield rest | {"client": client}
