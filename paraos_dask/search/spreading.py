"""Spreading a task that is alone in its level over the idle threads of its process."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """The function of each item, in order. It gains only where the function releases the GIL."""
    if min(threads, len(items)) <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads, "paraos") as pool:
        return list(pool.map(function, items))
