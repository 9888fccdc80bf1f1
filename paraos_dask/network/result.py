"""The network that a search found."""

import math
from dataclasses import astuple, dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..data.problem import Problem
from ..engine.solution import LevelReport, Solution
from .structure import Edge, Structure

if TYPE_CHECKING:
    import pandas as pd

    from .comparison import Comparison
    from .equivalence import CPDAG, Background
    from .parameters import Parameters
    from .pictures.canvas import Picture

SCORE_EQUIVALENT = frozenset({"aic", "bde", "bdeu", "bge", "bic", "qnml"})


@dataclass(eq=False, repr=False)
class Network(Structure):
    """A learned Bayesian network. Scores are natural logs, and higher is better.

    Attributes:
        parents: Each variable's parents, in the table's order.
        local_scores: Each variable's share of the score, edge priors included.
        strengths: The score lost without each edge: infinite where the other parents alone have no score.
        optimal: True only when it is proven that no network scores higher.
        bound: No network scores higher than this. None where no bound is known.
        advice: Why the search stopped before the proof, and what would let it finish.
        levels: Each discrete variable's levels, and None for each continuous one.
        rows: How many rows it was learned from; 0 if it was learned from a file of local scores.
        notes: What was inferred, dropped or found constant when the table was read.
        settings: The options that produced it.
        problem: What it was learned from. None once it has been saved and loaded, since files hold no rows.
    """

    parents: dict[str, tuple[str, ...]]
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
    problem: Problem | None = None

    @classmethod
    def from_solution(cls, problem: Problem, solution: Solution, settings: dict[str, Any]) -> "Network":
        """Put names to a solution. Whatever takes real work is left until it is asked for."""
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
    def score(self) -> float:
        return math.fsum(self.local_scores.values())

    @property
    def gap(self) -> float | None:
        """How much higher the optimum could score, or None where no bound is known."""
        if self.optimal:
            return 0.0
        return None if self.bound is None else max(self.bound - self.score, 0.0)

    @property
    def report(self) -> "pd.DataFrame":
        """What each level of the search cost."""
        import pandas as pd

        columns = [column.name for column in fields(LevelReport)]
        return pd.DataFrame([astuple(level) for level in self.level_reports], columns=columns)

    @property
    def score_equivalent(self) -> bool:
        """Whether the score is the same for every network of an equivalence class."""
        return self.score_name in SCORE_EQUIVALENT

    @cached_property
    def background(self) -> "Background":
        """What prior knowledge and interventions say about directions."""
        from .equivalence import Background

        return Background.of(self._learned_from("The equivalence class"))

    @cached_property
    def cpdag(self) -> "CPDAG":
        """The equivalence class, narrowed by the constraints, edge priors and interventions."""
        from .equivalence import equivalence_class

        return equivalence_class(self.variables, self.edges, self.background)

    @property
    def undirected(self) -> tuple[Edge, ...]:
        return self.cpdag.undirected if self.score_equivalent else ()

    @property
    def measures(self) -> dict[str, dict[Edge, float]]:
        return {"strength": self.strengths}

    @property
    def caption(self) -> str:
        score = f"Score {self.score:.4f} ({self.score_name})"
        if self.optimal:
            return f"{score}, proven optimal"
        if self.bound is None:
            return f"{score}, not proven optimal, and no bound is known"
        return f"{score}, not proven optimal: no network beats {self.bound:.4f}, a gap of {self.gap:.4f}"

    @cached_property
    def parameters(self) -> "dict[str, Parameters]":
        """Each variable's fitted distribution given its parents."""
        from .fitting import fit

        return fit(self._learned_from("Fitting parameters"), self.parents)

    def compare(self, other: Any, *, equivalence: bool | None = None) -> "Comparison":
        """Measure this network against a reference: SHD, precision and recall.

        Args:
            other: A network, a CPDAG, a networkx or pgmpy DAG, an adjacency matrix, a table of two
                columns, or (parent, child) pairs.
            equivalence: Compare equivalence classes, both under this network's prior knowledge, and not
                DAGs. By default, do so when the score cannot tell equivalent networks apart.
        """
        from .comparison import compare, edges_of
        from .equivalence import CPDAG, equivalence_class

        if isinstance(other, CPDAG):
            return compare(self.cpdag, other)
        variables, edges = tuple(self.parents), edges_of(other, self.parents)
        if self.score_equivalent if equivalence is None else equivalence:
            return compare(self.cpdag, equivalence_class(variables, edges, self.background))
        return compare(CPDAG(variables, tuple(self.edges), ()), CPDAG(variables, edges, ()))

    def to_pgmpy(self) -> Any:
        """A fitted `DiscreteBayesianNetwork` or `LinearGaussianBayesianNetwork`, ready for queries."""
        from .models import to_pgmpy

        return to_pgmpy(self.parameters)

    def draw_curves(self, child: str | None = None) -> "Picture":
        """BNRC's fitted curves over the data: one panel for each edge, or for each edge into `child`."""
        from .pictures.curves import draw_curves

        return draw_curves(self, child)

    def as_dict(self) -> dict[str, Any]:
        from .stored import describe

        return describe(self)

    def __repr__(self) -> str:
        from .summary import summarise

        return summarise(self)

    def _learned_from(self, purpose: str) -> Problem:
        if self.problem is None:
            raise ValueError(f"{purpose} needs the data, which this network lacks. Learn it from a table.")
        return self.problem
