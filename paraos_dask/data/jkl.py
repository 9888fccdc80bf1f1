"""Local scores in the .jkl format of GOBNILP and others.

The first line is the number of variables. Each variable then has a line `name count`, and that many lines
`score k parent...`, in any order. A parent may be named before its own scores.
"""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..drafts import write_atomically
from .names import listed
from .problem import Listed
from .table import MAX_VARIABLES, Table

Line = tuple[int, str]  # its number, and its text


def read_jkl(path: str | os.PathLike[str]) -> tuple[Table, tuple[Listed, ...]]:
    """A table with the file's variables and no rows, and each variable's parent sets."""
    name = repr(os.fspath(path))
    try:
        text = Path(path).expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ValueError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise ValueError(f"{name} is not text in UTF-8. Save it in that encoding.") from None
    try:
        sections = _sections([line for line in enumerate(text.split("\n"), 1) if line[1].strip()])
        bits = {variable: 1 << column for column, variable in enumerate(sections)}
        given = tuple(_parent_sets(child, lines, bits) for child, lines in sections.items())
    except ValueError as error:
        raise ValueError(f"{name} is not a usable .jkl file: {error}") from None
    return Table(tuple(sections), (np.empty(0),) * len(sections), (None,) * len(sections)), given


def _sections(lines: list[Line]) -> dict[str, list[Line]]:
    """Each variable's lines of scores."""
    if not lines or not lines[0][1].strip().isdecimal():
        raise ValueError("it must begin with the number of variables.")
    variables, at = int(lines[0][1]), 1
    if not 1 <= variables <= MAX_VARIABLES:
        raise ValueError(f"it has {variables:,} variables, and a search takes 1 to {MAX_VARIABLES}.")
    sections: dict[str, list[Line]] = {}
    while at < len(lines) and len(sections) < variables:
        number, fields = lines[at][0], lines[at][1].split()
        if len(fields) != 2 or not fields[1].isdecimal() or int(fields[1]) == 0:
            raise ValueError(
                f"line {number} must be a variable's name and its number of parent sets, 1 or more."
            )
        if fields[0] in sections:
            raise ValueError(
                f"line {number} begins {fields[0]!r} a second time. Give each variable one list."
            )
        start, at = at + 1, at + 1 + int(fields[1])
        sections[fields[0]] = lines[start:at]
    if at > len(lines) or len(sections) < variables:
        raise ValueError("it ends before all the scores that it announces. Was it cut short?")
    if at < len(lines):
        raise ValueError(f"line {lines[at][0]} follows the last variable's scores. Check the counts.")
    return sections


def _parent_sets(child: str, lines: list[Line], bits: dict[str, int]) -> Listed:
    scores: dict[int, float] = {}
    for number, line in lines:
        fields = line.split()
        try:
            score, size = float(fields[0]), int(fields[1])
            mask = sum({bits[parent] for parent in fields[2:]})
        except (ValueError, IndexError):
            score, size = math.nan, -1
        except KeyError as error:
            raise ValueError(f"line {number} names {error}, which has no scores of its own.") from None
        if size != len(fields) - 2 or not math.isfinite(score):
            raise ValueError(
                f"line {number} must be a finite score, a number of parents, and that many names."
            )
        if mask.bit_count() < size or mask & bits[child]:
            raise ValueError(f"line {number} repeats a parent, or makes {child!r} its own parent.")
        if scores.setdefault(mask, score) != score:
            raise ValueError(
                f"line {number} gives a second score to the same parents of {child!r}. Keep one."
            )
    return Listed(np.array(list(scores), np.uint64).view(np.int64), np.array(list(scores.values())))


def check_names(names: Sequence[str]) -> None:
    """Refuse names that the format would split."""
    if unfit := [name for name in names if name.split() != [name]]:
        raise ValueError(
            f"A .jkl file cannot hold names that are empty or contain white space: {listed(unfit)}. "
            "Rename these columns."
        )


def write_jkl(
    path: str | os.PathLike[str],
    names: Sequence[str],
    families: Iterable[Sequence[tuple[float, Sequence[int]]]],
) -> None:
    """Write each variable's (score, parents' column numbers), whole or not at all."""
    check_names(names)
    lines = [str(len(names))]
    for name, own in zip(names, families, strict=True):
        lines.append(f"{name} {len(own)}")
        for score, parents in own:
            lines.append(" ".join([repr(float(score)), str(len(parents)), *(names[u] for u in parents)]))
    write_atomically(path, "\n".join([*lines, ""]).encode())
