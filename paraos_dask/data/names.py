"""Variable names: looking them up, and showing them in messages."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any


def listed(items: Iterable[Any], most: int = 8) -> str:
    """Quote the first few items, and count the rest."""
    texts = [str(item) for item in items]
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"


def counted(number: int, noun: str) -> str:
    """Write "1 row" or "2 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def as_texts(value: Any) -> list[str]:
    """Read an option that takes one name or several."""
    if value is None:
        return []
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [str(value)]
    return [str(item) for item in value]


def position(name: Any, names: Sequence[str], option: str) -> int:
    """Find a name that the user gave in `option`, or say that it is unknown."""
    try:
        return names.index(str(name))
    except ValueError:
        close = get_close_matches(str(name), names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The variables are {listed(names, 20)}."
        raise ValueError(f"{option} names {str(name)!r}, which is not a variable. {hint}") from None
