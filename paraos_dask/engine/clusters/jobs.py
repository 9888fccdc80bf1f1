"""Batch jobs that run workers, written by dask-jobqueue."""

import os
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask

from .credentials import worker_flags
from .queues import Job, Queue
from .settings import HTTP_ADDRESS, worker_exports


@dataclass(frozen=True)
class Batch:
    """A number of like jobs. The options are dask-jobqueue's, spelt with underscores."""

    queue: Queue
    jobs: int
    options: dict[str, Any]

    def option(self, name: str) -> Any:
        """A setting from the cluster file, or else from the user's dask-jobqueue configuration."""
        configured = dask.config.get(f"jobqueue.{self.queue.job_class.config_name}.{name}", None)
        return self.options.get(name, configured)

    @property
    def log_directory(self) -> str:
        return str(Path(self.option("log_directory") or "paraos-logs").expanduser())

    @property
    def credentials_parent(self) -> Path:
        return Path(os.path.expandvars(self.option("shared_temp_directory") or ".")).expanduser()

    @property
    def scheduler_options(self) -> dict[str, Any]:
        """The scheduler listens on the workers' interface, unless it is given its own."""
        options = {key.replace("-", "_"): value for key, value in self.option("scheduler_options").items()}
        return options if "host" in options else {"interface": self.option("interface")} | options

    def job(self, scheduler: str, name: str, credentials: Path) -> Job:
        """One job, not yet submitted. dask-jobqueue quotes nothing, so our own paths are quoted here."""
        flags = ["--dashboard-address", HTTP_ADDRESS, "--no-dashboard", *worker_flags(credentials)]
        options = {"job_name": "paraos"} | self.options
        options.pop("scheduler_options", None)
        options.pop("shared_temp_directory", None)
        options.update(
            python=self.option("python") or shlex.quote(sys.executable),
            log_directory=self.log_directory,
            job_script_prologue=[*self.option("job_script_prologue"), *worker_exports()],
            worker_extra_args=[*map(shlex.quote, flags), *self.option("worker_extra_args")],
        )
        return self.queue.job_class(scheduler, name=name, protocol="tls", **options)

    def sample_script(self) -> str:
        """A job's script, with placeholders for what only a running cluster knows."""
        logs = Path(self.log_directory)
        missing = [folder for folder in (logs, *logs.parents) if not folder.exists()]
        try:
            credentials = self.credentials_parent.absolute() / ".paraos-tls-XXXXXXXX"
            return self.job("tls://SCHEDULER:PORT", "paraos-0", credentials).job_script()
        finally:
            for folder in missing:  # dask-jobqueue makes the log folder as soon as it writes a script
                with suppress(OSError):
                    folder.rmdir()
