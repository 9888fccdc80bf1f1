"""The scores by name."""

import importlib
from typing import NamedTuple

from ..data.problem import Problem, Scoring
from ..data.table import Kind
from .scorer import Scorer


class Score(NamedTuple):
    """The scorer, as "module.Class", for a table of each type; None where the score has no such form."""

    discrete: str | None = None
    continuous: str | None = None
    mixed: str | None = None  # for a continuous child in a table with both types


_DISCRETE, _GAUSSIAN = "discrete.DiscreteScorer", "gaussian.GaussianScorer"

SCORES = {
    "bic": Score(_DISCRETE, _GAUSSIAN, "mixed.MixedScorer"),
    "aic": Score(_DISCRETE, _GAUSSIAN, "mixed.MixedScorer"),
    "bdeu": Score(_DISCRETE),
    "k2": Score(_DISCRETE),
    "qnml": Score(_DISCRETE),
    "fnml": Score(_DISCRETE),
    "bge": Score(continuous=_GAUSSIAN),
    "bnrc": Score(continuous="bnrc.BnrcScorer"),
}
_CALLABLE = Score(*["custom.CallableScorer"] * 3)
_GIVEN = Score(*["given.GivenScorer"] * 3)  # "jkl", which a file selects and no user names

MAX_GRID_LENGTH = 64
MAX_SCALE = 1e6  # beyond it, rounding swamps what BNRC leaves unexplained


def checked(scoring: Scoring) -> Scoring:
    """The same settings under the score's main name. Raises ValueError for any that cannot apply."""
    score = scoring.score
    if not callable(score):
        score = str(score).lower()
        score = {"bde": "bdeu"}.get(score, score)
        if score not in SCORES:
            raise ValueError(f"Unknown score {scoring.score!r}. Choose one of: {', '.join(SCORES)}.")
    try:
        grid = scoring.grid.split(",") if isinstance(scoring.grid, str) else scoring.grid
        result = Scoring(score, float(scoring.ess), int(scoring.splines), tuple(map(float, grid)))
    except (TypeError, ValueError, OverflowError):
        raise ValueError("ess and splines must be numbers, and grid a list of numbers.") from None
    if not 1e-9 <= result.ess <= 1e9:
        raise ValueError(f"ess must be a positive number, from 1e-9 to 1e9, not {scoring.ess}.")
    if result.splines != scoring.splines or not 4 <= result.splines <= 50:
        raise ValueError(f"splines must be a whole number from 4 to 50, not {scoring.splines}.")
    if not 0 < len(result.grid) <= MAX_GRID_LENGTH or not all(0 < g <= MAX_SCALE for g in result.grid):
        raise ValueError(f"grid must hold 1 to {MAX_GRID_LENGTH} numbers above 0 and up to {MAX_SCALE:,.0f}.")
    for setting, owner in (("ess", "bdeu"), ("splines", "bnrc"), ("grid", "bnrc")):
        if score != owner and getattr(result, setting) != getattr(Scoring(), setting):
            raise ValueError(
                f"{setting} applies to the {owner} score only. Choose that score, or leave it out."
            )
    return result


def _entry(scoring: Scoring) -> Score:
    if callable(scoring.score):
        return _CALLABLE
    return _GIVEN if scoring.score == "jkl" else SCORES[scoring.score]


def column_kind(scoring: Scoring) -> Kind:
    """The columns that a score accepts: "discrete", "continuous" or "mixed"."""
    entry = _entry(scoring)
    return "mixed" if entry.mixed else "discrete" if entry.discrete else "continuous"


def scorers(problem: Problem) -> list[Scorer]:
    """The scorer of each variable."""
    entry, levels = _entry(problem.scoring), problem.table.levels
    continuous = entry.mixed if any(levels) else entry.continuous
    names = [str(entry.discrete if own else continuous) for own in levels]
    built = {}
    for name in set(names):
        module, scorer = name.split(".")
        built[name] = getattr(importlib.import_module(f".{module}", __package__), scorer)(problem)
    return [built[name] for name in names]
