"""The network that a search found."""

import math
from dataclasses import astuple, dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..data.problem import Problem
from ..engine.solution import LevelReport, Solution
from .equivalence import CPDAG, SCORE_EQUIVALENT, Background, Edge, equivalence_class

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False)
class Network:
    """A learned Bayesian network. Scores are natural logs, and higher is better."""

    parents: dict[str, tuple[str, ...]]  # every variable, in the table's order
    local_scores: dict[str, float]
    strengths: dict[Edge, float]
    optimal: bool
    bound: float | None
    advice: str
    score_name: str
    levels: dict[str, tuple[str, ...] | None]
    rows: int
    notes: tuple[str, ...]
    settings: dict[str, Any]
    level_reports: tuple[LevelReport, ...]
    problem: Problem | None = field(default=None)

    @classmethod
    def from_solution(cls, problem: Problem, solution: Solution, settings: dict[str, Any]) -> "Network":
        table, score = problem.table, problem.scoring.score
        names = table.names
        return cls(
            parents={
                child: tuple(name for u, name in enumerate(names) if mask >> u & 1)
                for child, mask in zip(names, map(int, solution.parents), strict=True)
            },
            local_scores=dict(zip(names, map(float, solution.local_scores), strict=True)),
            strengths={(names[u], names[v]): float(loss) for (u, v), loss in solution.strengths.items()},
            optimal=bool(solution.optimal),
            bound=None if solution.bound is None else float(solution.bound),
            advice=solution.advice,
            score_name=score if isinstance(score, str) else "custom",
            levels=dict(zip(names, table.levels, strict=True)),
            rows=table.rows,
            notes=table.notes,
            settings=settings,
            level_reports=solution.report,
            problem=problem,
        )

    @property
    def variables(self) -> list[str]:
        return list(self.parents)

    @property
    def edges(self) -> list[Edge]:
        return [(parent, child) for child, parents in self.parents.items() for parent in parents]

    @property
    def score(self) -> float:
        return math.fsum(self.local_scores.values())

    @property
    def gap(self) -> float | None:
        if self.optimal:
            return 0.0
        return None if self.bound is None else max(self.bound - self.score, 0.0)

    @property
    def score_equivalent(self) -> bool:
        return self.score_name in SCORE_EQUIVALENT

    @cached_property
    def cpdag(self) -> CPDAG:
        assert self.problem is not None
        return equivalence_class(self.variables, self.edges, Background.of(self.problem))

    @property
    def report(self) -> "pd.DataFrame":
        import pandas as pd

        columns = [column.name for column in fields(LevelReport)]
        return pd.DataFrame([astuple(level) for level in self.level_reports], columns=columns)

    def as_dict(self) -> dict[str, Any]:
        return {
            "variables": self.variables,
            "edges": [list(edge) for edge in self.edges],
            "score": self.score,
            "optimal": self.optimal,
            "bound": self.bound,
            "gap": self.gap,
            "advice": self.advice,
        }

    def __repr__(self) -> str:
        from .summary import summarise

        return summarise(self)
