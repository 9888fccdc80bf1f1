"""Where and how a job runs. None of it changes the answer."""

import os
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from dask.utils import parse_bytes


@dataclass(frozen=True)
class Running:
    """The user's choices; None means automatic.

    Attributes:
        store: A folder for the Zarr store. The same call again resumes from it.
        client: A `distributed.Client`. By default the active one, or else threads.
        threads: How many threads to use without a client.
        sigma: The paper's σ: how much larger a super-combination is than the blocks in it.
        block_bits: How many low variables a block spans.
        time_limit: Seconds after which to stop with the best network so far.
        memory_limit: The most memory for this process or each worker, in bytes or as in "8GB".
        progress: Whether to show a progress bar.
    """

    store: str | os.PathLike[str] | None = None
    client: Any = None
    threads: int | None = None
    sigma: int | None = None
    block_bits: int | None = None
    time_limit: float | None = None
    memory_limit: int | str | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        for name, least, most in (("threads", 1, 4096), ("sigma", 0, 64), ("block_bits", 0, 64)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
                raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
        if self.time_limit is not None and not (isinstance(self.time_limit, Real) and self.time_limit > 0):
            raise ValueError(f"time_limit must be a positive number of seconds, not {self.time_limit!r}.")
        if self.memory_limit is not None and not _is_size(self.memory_limit):
            raise ValueError(
                f"memory_limit must be bytes or a size such as '8GB', not {self.memory_limit!r}."
            )
        if self.client is not None and not hasattr(self.client, "submit"):
            raise ValueError(f"client must be a distributed.Client, such as Client({self.client!r}).")
        if self.client is not None and self.threads is not None:
            raise ValueError(
                "threads applies only without a cluster, whose workers have their own. Leave it out."
            )


def _is_size(value: Any) -> bool:
    try:
        return parse_bytes(value) > 0
    except (ValueError, TypeError, AttributeError, OverflowError):
        return False
