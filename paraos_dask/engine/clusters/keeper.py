"""Keep a number of batch jobs alive.

dask-jobqueue's adapt() misses a job that ends before it connects, and any job with several worker
processes, and it resubmits a broken script for ever. So the queue itself is asked which jobs are left.
"""

import asyncio
import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .jobs import Batch
from .notices import say
from .queues import Job

FIRST_PAUSE, LONGEST_PAUSE = 1.0, 30.0  # between questions to the queue, which others share
SILENT_SECONDS = 120.0  # a job whose workers left this long ago is lost, whatever the queue says
ATTEMPTS = 3  # for each job wanted, with no worker connecting in between


@dataclass
class Submitted:
    id: str
    last_seen: float | None = None  # when it last had a worker


class Keeper:
    """Submits jobs and replaces the lost. `step` raises ValueError when no worker can be expected."""

    def __init__(self, batch: Batch, make_job: Callable[[str], Job], quiet: bool) -> None:
        self.batch = batch
        self.make_job = make_job
        self.quiet = quiet
        self.jobs: dict[str, Submitted] = {}  # by the name that its workers start with
        self.names = (f"paraos-{number}" for number in itertools.count())
        self.false_starts = 0
        self.pause = FIRST_PAUSE
        self.next_question = 0.0
        self.last_said = ""

    def step(self, workers: Iterable[str], now: float) -> None:
        """Bring the jobs one step nearer to the number wanted, given the names of connected workers."""
        # Dask calls a job's workers paraos-7, or paraos-7-0, paraos-7-1 and so on.
        working = {"-".join(str(worker).split("-")[:2]) for worker in workers} & self.jobs.keys()
        for name in working:
            if self.jobs[name].last_seen is None:
                self.false_starts, self.pause = 0, FIRST_PAUSE
            self.jobs[name].last_seen = now
        if now < self.next_question:
            return
        if self.short:
            self._submit(now)
        elif len(working) < len(self.jobs):
            self._review(working, now)
            self._back_off(now)

    @property
    def short(self) -> bool:
        """Whether another job should be submitted."""
        return len(self.jobs) < self.batch.jobs and self.false_starts < ATTEMPTS * self.batch.jobs

    def cancel_all(self) -> None:
        queue, ids = self.batch.queue, [job.id for job in self.jobs.values()]
        self.jobs.clear()
        if ids and not queue.cancel(ids):  # also the answer when one of them has just ended
            states = queue.states()
            if left := [number for number in ids if states is None or number in states]:
                command = f"{queue.job_class.cancel_command} {' '.join(left)}"
                say(f"Warning: some jobs may be left. Cancel them with: {command}")

    def _back_off(self, now: float) -> None:
        self.next_question = now + self.pause
        self.pause = min(1.5 * self.pause, LONGEST_PAUSE)

    def _submit(self, now: float) -> None:
        name = next(self.names)
        job = self.make_job(name)
        try:
            asyncio.run(job.start())
        except (OSError, RuntimeError, ValueError) as error:
            reason = str(error).rpartition("stderr:")[2].strip()
            refusal = f"{self.batch.queue.title} refused a job: {reason}"
            if name == "paraos-0":
                raise ValueError(
                    f"{refusal}\nCheck the cluster file; --dry-run prints its script."
                ) from error
            self._say_once(f"{refusal}\nIt will be submitted again.")
            self._drop_lost(set(), self.batch.queue.states(), now)
            self._back_off(now)
        else:
            self.jobs[name] = Submitted(job.job_id)

    def _review(self, working: set[str], now: float) -> None:
        states = self.batch.queue.states()
        self._drop_lost(working, states, now)
        if self.jobs and not working:
            known = Counter((states or {}).get(job.id, "state unknown") for job in self.jobs.values())
            summary = ", ".join(f"{count} {state}" for state, count in known.items())
            self._say_once(f"Waiting for {self.batch.queue.title} jobs to start a worker: {summary}.")

    def _drop_lost(self, working: set[str], states: dict[str, str] | None, now: float) -> None:
        for name, job in list(self.jobs.items()):
            gone = states is not None and job.id not in states
            silent = job.last_seen is not None and now - job.last_seen > SILENT_SECONDS
            if name in working or not (gone or silent):
                continue
            if not gone:
                self.batch.queue.cancel([job.id])
            del self.jobs[name]
            self.false_starts += job.last_seen is None
            self.pause = FIRST_PAUSE
            event = "ended before its workers connected" if job.last_seen is None else "was lost"
            self._say_once(f"Job {job.id} {event}{'; submitting another' if self.short else ''}.")
        if not self.jobs and not self.short:
            raise ValueError(
                f"{self.false_starts} {self.batch.queue.title} jobs in a row ended before a worker "
                f"connected. Their logs are in {self.batch.log_directory}. Check that the compute nodes "
                "can run this Python, can read this folder, and can reach this machine on `interface`."
            )

    def _say_once(self, message: str) -> None:
        if message != self.last_said:
            say(message, self.quiet)
        self.last_said = message
