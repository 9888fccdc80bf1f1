"""Read and check a cluster file."""

import difflib
import inspect
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from .jobs import Batch
from .queues import QUEUES, Job, Queue

FORMAT_VERSION = 1
MOST_JOBS = 10_000

# Arguments of dask-jobqueue's jobs that we set ourselves, or that it has renamed.
RESERVED = {"self", "base_class_kwargs", "scheduler", "name", "config_name", "security", "protocol"}
RENAMED = {"extra", "job_extra", "env_extra", "header_skip"}
LISTS = {"job_script_prologue", "job_extra_directives", "job_directives_skip", "worker_extra_args"}
COUNTS = {"cores", "processes", "job_cpu"}


def read_description(path: str | os.PathLike[str]) -> Batch | int:
    """The batch jobs, or the number of local workers, that a cluster file asks for."""
    try:
        with Path(path).open("rb") as file:
            return _description(yaml.safe_load(file))
    except OSError as error:
        raise ValueError(f"Cluster file {path}: cannot use {error.filename}: {error.strerror}.") from error
    except (ValueError, yaml.YAMLError) as error:
        raise ValueError(f"Cluster file {path}: {error}") from error


def _description(document: Any) -> Batch | int:
    if not isinstance(document, dict) or ("workers" in document) == ("jobqueue" in document):
        raise ValueError("it needs either `jobs` and `jobqueue`, or `workers`. See cluster_configs/.")
    if document.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise ValueError(f"it has version {document['version']!r}; this release reads {FORMAT_VERSION}.")
    if "workers" in document:
        _check_keys(document, {"version", "workers"})
        return _count("workers", document["workers"])
    _check_keys(document, {"version", "jobs", "jobqueue"})
    section = document["jobqueue"]
    if not isinstance(section, dict) or len(section) != 1 or not section.keys() <= QUEUES.keys():
        raise ValueError(f"`jobqueue` must hold exactly one of: {', '.join(QUEUES)}.")
    [(kind, options)] = section.items()
    batch = Batch(QUEUES[kind], _count("jobs", document.get("jobs")), _options(QUEUES[kind], options))
    _check_batch(batch)
    return batch


def _options(queue: Queue, section: Any) -> dict[str, Any]:
    if not isinstance(section, dict):
        raise ValueError(f"the {queue.title} section needs settings, at least `cores` and `memory`.")
    options = {str(key).replace("-", "_"): value for key, value in section.items() if value is not None}
    if "name" in options:  # the configuration's word for the argument job_name
        options["job_name"] = options.pop("name")
    arguments = {*inspect.signature(Job).parameters, *inspect.signature(queue.job_class).parameters}
    _check_keys(options, (arguments - RESERVED - RENAMED) | {"scheduler_options", "shared_temp_directory"})
    for key, value in options.items():
        _check_value(key, value)
    return options


def _check_keys(mapping: dict[Any, Any], known: Collection[str]) -> None:
    for key in mapping:
        if key not in known:
            choices = difflib.get_close_matches(str(key), known, n=1) or sorted(known)
            raise ValueError(f"there is no setting {_spelt(key)}. Use {', '.join(map(_spelt, choices))}.")


def _check_value(key: str, value: Any) -> None:
    if key in COUNTS:
        _count(key, value)
    elif key in LISTS:
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise ValueError(f'{_spelt(key)} must be a list of text, such as ["first", "second"].')
    elif key == "scheduler_options":
        if not isinstance(value, dict) or {"security", "protocol"} & value.keys():
            raise ValueError("`scheduler-options` must be a mapping, and cannot change the use of TLS.")
    elif key == "walltime" and not isinstance(value, str):
        # YAML reads 12:00:00 as the number 43200, which SLURM would take for minutes.
        raise ValueError('`walltime` must be in quotes, such as "12:00:00".')
    elif key == "memory" and not (isinstance(value, str) and value[-1:].isalpha()):
        raise ValueError("`memory` needs a unit, such as 16GB.")
    elif key.endswith("_directory") and not isinstance(value, str):
        raise ValueError(f"{_spelt(key)} must be a path; put it in quotes.")
    elif isinstance(value, list | dict) or "\n" in str(value):
        raise ValueError(f"{_spelt(key)} must be a single value on one line.")


def _check_batch(batch: Batch) -> None:
    cores, processes = batch.option("cores"), batch.option("processes")
    if batch.jobs > MOST_JOBS:
        raise ValueError(f"`jobs` is at most {MOST_JOBS}. Ask for fewer jobs with more cores each.")
    if cores is None or batch.option("memory") is None:
        raise ValueError("give `cores` and `memory` for each job, such as 8 and 16GB.")
    if processes and cores % processes:
        raise ValueError(f"`processes` ({processes}) must divide `cores` ({cores}), a core for each thread.")
    if any(character.isspace() for character in batch.log_directory):
        raise ValueError("a job's header cannot hold a `log-directory` with spaces. Use a relative path.")
    script = batch.sample_script()  # dask-jobqueue checks the rest
    if batch.queue is QUEUES["sge"] and cores > 1 and "#$ -pe " not in script:
        raise ValueError(
            f"Grid Engine would give these {cores} workers one slot. Name your site's parallel "
            f'environment, as in `job-extra-directives: ["-pe smp {cores}"]`.'
        )


def _count(key: str, value: Any) -> int:
    if type(value) is not int or value < 1:
        raise ValueError(f"{_spelt(key)} must be a whole number, 1 or more, not {value!r}.")
    return value


def _spelt(key: Any) -> str:
    return f"`{str(key).replace('_', '-')}`"
