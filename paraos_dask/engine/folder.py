"""A store that outlives its run: whose it is, who is using it, and how far it has got."""

import dataclasses
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
import zarr
from filelock import FileLock, Timeout

from ..data.problem import Problem
from ..scores.families import LocalScores
from .limits import Limit, disk_as_limit
from .store import Store

FORMAT, VERSION = "paraos-dask store", 1
OBJECT_KEY = re.compile(r"[\w.]+-[0-9a-f]{16}")
_LOCK = "run.lock"


def fingerprint(scores: LocalScores, purpose: str) -> str:
    """A digest of everything that decides the answer."""
    problem: Problem = scores.problem
    table, constraints, scoring = problem.table, problem.constraints, problem.scoring
    parts: list[Any] = [
        purpose,
        table.names,
        table.levels,
        *table.columns,
        scoring.ess,
        scoring.splines,
        scoring.grid,
    ]
    parts += [constraints.allowed, constraints.required, constraints.max_parents, constraints.log_prior]
    parts += [
        *constraints.observed,
        *(array for listed in problem.given or () for array in listed),
    ]
    parts += _probes(scores) if callable(scoring.score) else [scoring.score]
    digest = xxhash.xxh3_128()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()


def _probes(scores: LocalScores) -> list[Any]:
    """A user's function is known by its constants, and by its values on small families with every edge."""
    function, constraints = scores.problem.scoring.score, scores.problem.constraints
    code = getattr(function, "__code__", None)
    parts: list[Any] = [code and [value for value in code.co_consts if isinstance(value, int | float | str)]]
    for child, allowed in enumerate(constraints.allowed):
        parents = [u for u in range(len(constraints.allowed)) if allowed >> u & 1]
        sizes = range(min(len(parents), constraints.max_parents[child], 5) + 1)
        nested = [parents[start : start + size] for size in sizes for start in range(max(len(parents), 1))]
        parts += [f"{score:.9g}" for score in scores.of_subsets(child, parents, nested)]
    return parts


def read_record(folder: Path) -> dict[str, Any]:
    """The attributes of a store's root group."""
    try:
        record = zarr.open_group(folder, mode="r", zarr_format=3).attrs.asdict()
    except (OSError, ValueError, TypeError, KeyError):
        record = {}
    if record.get("format") != FORMAT:
        raise ValueError(f"{folder} is not a paraos-dask store. For a new store, name a new or empty folder.")
    if record.get("version") != VERSION:
        raise ValueError(
            f"The store {folder} has format version {record.get('version')}. Upgrade paraos-dask."
        )
    return record


def update_record(folder: Path, **entries: Any) -> None:
    """Change the record, unless the disk is full. The write that next needs space then stops the run."""
    with suppress(Limit), disk_as_limit():
        zarr.open_group(folder, mode="r+", zarr_format=3).update_attributes(entries)


@contextmanager
def claimed(folder: Path, problem: str) -> Iterator[None]:
    """Hold the store of this problem, made if need be. Any other folder is refused untouched."""

    def is_new() -> bool:
        # Zarr writes through a temporary file, which a killed run may leave behind.
        if all(re.fullmatch(rf"{_LOCK}|zarr\.\w+\.partial", path.name) for path in folder.iterdir()):
            return True
        if read_record(folder).get("fingerprint") != problem:
            raise ValueError(f"The store {folder} belongs to other data or settings. Name another folder.")
        return False

    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            is_new()
            stack.enter_context(FileLock(folder / _LOCK, timeout=1))
            if is_new():
                record = {"format": FORMAT, "version": VERSION, "fingerprint": problem}
                zarr.create_group(folder, attributes=record)
        except Timeout:
            raise ValueError(f"The store {folder} is in use by another run. Wait for it to end.") from None
        except OSError as error:
            raise ValueError(f"Cannot use {folder} as a store: {error.strerror}.") from None
        yield


@dataclasses.dataclass(frozen=True)
class Status:
    """How far the run in a store has got."""

    finished: bool
    running: bool
    stage: str
    tasks_done: int
    tasks: int
    store_bytes: int

    def __str__(self) -> str:
        size = f"The store holds {self.store_bytes / 1e6:,.1f} MB."
        if self.finished:
            return f"Finished. The same call returns the result at once. {size}"
        state = "Running" if self.running else "Stopped; the same call resumes it"
        return f"{state}. {self.stage}: {self.tasks_done} of {self.tasks} tasks done. {size}"


def status(store: str | os.PathLike[str]) -> Status:
    """How far the run in a store has got. It is safe to ask while the run goes on."""
    folder = Path(store).expanduser()
    record, objects = read_record(folder), Store(folder)
    try:
        with FileLock(folder / _LOCK, timeout=0):
            running = False
    except Timeout:
        running = True
    sizes = objects.sizes()
    done = sum(bool(re.fullmatch(record.get("outputs", ""), key)) and objects.exists(key) for key in sizes)
    stage, tasks = record.get("stage", "Starting"), record.get("tasks", 0)
    return Status(bool(record.get("finished")), running, stage, done, tasks, sum(sizes.values()))
