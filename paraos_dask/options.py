"""The public functions' keywords, gathered once into the records that the layers take."""

import os
from dataclasses import fields
from difflib import get_close_matches
from typing import Any, NamedTuple

from .data.knowledge import Knowledge, resolve
from .data.options import Reading
from .data.prepare import prepare
from .data.problem import Problem, Scoring
from .engine.running import Running
from .scores.registry import checked, column_kind

_GROUPS = (Reading, Knowledge, Scoring, Running)
_OWNERS = {field.name: group for group in _GROUPS for field in fields(group)}


class Request(NamedTuple):
    """A call, checked: what to solve, where, and a record of the keywords that decide the answer."""

    problem: Problem
    running: Running
    settings: dict[str, Any]


def is_jkl(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) and os.fspath(data).lower().endswith(".jkl")


def request(data: Any, options: dict[str, Any]) -> Request:
    """Read the data. Raises ValueError for bad input, and TypeError for an unknown keyword."""
    grouped: dict[Any, dict[str, Any]] = {group: {} for group in _GROUPS}
    for name, value in options.items():
        if name not in _OWNERS:
            close = get_close_matches(name, _OWNERS, n=1)
            raise TypeError(f"Unknown option {name!r}." + (f" Did you mean {close[0]!r}?" if close else ""))
        grouped[_OWNERS[name]][name] = value
    reading, knowledge, scoring, running = (group(**chosen) for group, chosen in grouped.items())
    scoring = checked(scoring)
    if is_jkl(data):
        problem = _from_local_scores(data, reading, knowledge, scoring)
    else:
        table, constraints = prepare(data, reading, knowledge, column_kind(scoring))
        problem = Problem(table, scoring, constraints)
    chosen = {
        name: _plain(getattr(record, name))
        for record in (reading, knowledge, problem.scoring)
        for name in grouped[type(record)]
    }
    return Request(problem, running, {"score": _plain(problem.scoring.score), **chosen})


def _from_local_scores(path: Any, reading: Reading, knowledge: Knowledge, scoring: Scoring) -> Problem:
    from .data.jkl import read_jkl

    if reading != Reading() or scoring != Scoring() or knowledge.interventions is not None:
        raise ValueError(
            "A .jkl file holds finished scores: no score, reading option or intervention applies."
        )
    table, given = read_jkl(path)
    return Problem(table, Scoring("jkl"), resolve(knowledge, table), given)


def _plain(value: Any) -> Any:
    """The value as JSON can hold it."""
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if hasattr(value, "keys"):
        pairs = [(_plain(key), _plain(value[key])) for key in value.keys()]  # noqa: SIM118
        return (
            dict(pairs) if all(isinstance(key, str) for key, _ in pairs) else [list(pair) for pair in pairs]
        )
    return [_plain(item) for item in value] if hasattr(value, "__iter__") else str(value)
