"""Limits on time, memory and disk, and how much the machine has."""

import errno
import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from dask.utils import parse_bytes

_ADVICE = {
    "time": "Stopped at the time limit. Allow more time or cores",
    "memory": "Stopped at the memory limit. Allow more memory, or use a cluster",
    "disk": "Stopped with the disk nearly full. Free some space, or choose a store on another disk",
}
_ALWAYS = (
    "; with a store, the same call continues. Fewer variables, a parent limit or forbidden edges all help."
)
_USABLE = 0.9


class Limit(Exception):
    """The job cannot go on within its "time", "memory" or "disk"."""

    def __init__(self, resource: str) -> None:
        super().__init__(resource)
        self.resource = resource

    @property
    def advice(self) -> str:
        return _ADVICE[self.resource] + _ALWAYS


@contextmanager
def disk_as_limit() -> Iterator[None]:
    """Raise Limit in place of the error of a full disk or an exhausted quota."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Limit("disk") from error
        raise


def memory_in_use() -> int:
    return int(psutil.Process().memory_info().rss)


@functools.cache
def _cgroup_files(*names: str) -> list[Path]:
    """Each such control file, in this process's cgroups and those above them."""
    listing = Path("/proc/self/cgroup")
    found: list[Path] = []
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller in ("", "memory"):
            for folder in (Path(group), *Path(group).parents):
                files = (Path("/sys/fs/cgroup", controller, *folder.parts[1:], name) for name in names)
                found += filter(Path.exists, files)
    return found


def _cgroup_values(*names: str) -> list[list[str]]:
    values = (file.read_text().split() for file in _cgroup_files(*names))
    return [words for words in values if words[0] != "max"]


def memory_allowed(wanted: int | str | None) -> int:
    """The bytes that this process may hold: as asked, and within what the machine and its cgroup allow."""
    caps = [int(words[0]) for words in _cgroup_values("memory.max", "memory.limit_in_bytes")]
    available = int(_USABLE * min([psutil.virtual_memory().available + memory_in_use(), *caps]))
    return available if wanted is None else min(available, parse_bytes(wanted))


def usable_cores() -> int:
    """The cores that this process may use, by its affinity and its cgroup's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(-(-int(quota) // int(period)) for quota, period in _cgroup_values("cpu.max"))])
