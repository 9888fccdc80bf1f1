"""Where and how a job runs. None of it changes the answer."""

import os
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Running:
    """The user's choices; None means automatic."""

    store: str | os.PathLike[str] | None = None
    client: Any = None
    threads: int | None = None
    sigma: int | None = None
    block_bits: int | None = None
    time_limit: float | None = None
    memory_limit: int | str | None = None
    progress: bool = True
