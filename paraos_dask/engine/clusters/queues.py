"""The batch systems, and the two things that we ask of them beyond dask-jobqueue."""

import getpass
import re
import shlex
import subprocess
from dataclasses import dataclass

from .signals import keeping_ctrl_c

# Import dask-jobqueue only through this module: its import makes Ctrl-C end the process with status 0.
with keeping_ctrl_c():
    from dask_jobqueue.core import Job
    from dask_jobqueue.pbs import PBSJob
    from dask_jobqueue.sge import SGEJob
    from dask_jobqueue.slurm import SLURMJob

COMMAND_SECONDS = 60


@dataclass(frozen=True)
class Queue:
    """One batch system. Its listing has a line for each of a user's jobs, starting with the id."""

    title: str
    job_class: type[Job]
    listing: tuple[str, ...]
    state_columns: slice

    def states(self) -> dict[str, str] | None:
        """The state of each of this user's unfinished jobs by id, or None if the queue does not answer."""
        output = _output([*self.listing, getpass.getuser()])
        if output is None:
            return None
        rows = re.findall(r"^\s*(\d+)(.*)$", output, flags=re.MULTILINE)
        return {number: " ".join((number + rest).split()[self.state_columns]) for number, rest in rows}

    def cancel(self, ids: list[str]) -> bool:
        """Cancel jobs in one call, and say whether the queue accepted it."""
        return _output([*shlex.split(self.job_class.cancel_command), *ids]) is not None


def _output(command: list[str]) -> str | None:
    """Run a command in a session of its own, where a Ctrl-C meant for us cannot reach it."""
    try:
        return subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            check=True,
            timeout=COMMAND_SECONDS,
            start_new_session=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


QUEUES = {
    "slurm": Queue("SLURM", SLURMJob, ("squeue", "--all", "-h", "-o", "%i %T %R", "-u"), slice(1, None)),
    "pbs": Queue("PBS", PBSJob, ("qstat", "-u"), slice(-2, -1)),
    "sge": Queue("Grid Engine", SGEJob, ("qstat", "-u"), slice(4, 5)),
}
