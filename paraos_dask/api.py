"""The public functions.

All take the same keywords, where they apply. `Reading` (data/options.py), `Knowledge` (data/knowledge.py),
`Scoring` (data/problem.py) and `Running` (engine/running.py) define them, and docs/reference.md lists them.
"""

import math
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .confidence_api import bootstrap, edge_posteriors
from .data.knowledge import parent_masks
from .data.simulation import simulate
from .engine.driver import local_score_lists, solve
from .engine.folder import status
from .lattice.subsets import members
from .network.result import Network
from .options import request
from .scores.families import LocalScores

if TYPE_CHECKING:
    from .engine.plan import Plan

__all__ = [
    "bootstrap",
    "edge_posteriors",
    "learn",
    "plan",
    "save_local_scores",
    "score_network",
    "simulate",
    "status",
]

Score = str | Callable[..., float]


def learn(data: Any, score: Score = "bic", **options: Any) -> Network:
    """Find the network with the highest score, and prove that none is higher.

    Args:
        data: A DataFrame, a 2-D array, or the path of a table or of a .jkl file of local scores.
        score: "bic", "aic", "bdeu", "k2", "qnml", "fnml", "bge", "bnrc", or a function
            `score(child, parents, data)`.
        **options: The most used are `discrete` and `continuous` (column names, or "all"), `missing`,
            `ess`, `max_parents`, `required`, `forbidden`, `allowed`, `tiers`, `edge_prior`,
            `interventions`, `store`, `client`, `threads`, `time_limit`, `memory_limit` and `progress`.

    Returns:
        The network. Its `optimal` is False only if a limit stopped the search.

    Raises:
        ValueError: For bad input, with the cause.
    """
    problem, running, settings = request(data, {"score": score, **options})
    return Network.from_solution(problem, solve(problem, running), settings)


def score_network(data: Any, edges: Any, score: Score = "bic", **options: Any) -> float:
    """The score that `learn`, given the same options, gives to the network of these (parent, child) pairs."""
    problem = request(data, {"score": score, **options}).problem
    constraints, names = problem.constraints, problem.table.names
    edges = edges.edges if isinstance(edges, Network) else edges
    masks = parent_masks(edges, names)
    scores, total = LocalScores(problem), []
    for child, mask in enumerate(masks):
        if mask & ~constraints.allowed[child] or constraints.required[child] & ~mask:
            raise ValueError(f"The parents of {names[child]!r} break the constraints that were given.")
        if mask.bit_count() > constraints.max_parents[child]:
            raise ValueError(f"{names[child]!r} has more parents than max_parents allows.")
        total.append(scores.of(child, members(mask))[0])
    return math.fsum(total)


def plan(data: Any, score: Score = "bic", **options: Any) -> "Plan":
    """What `learn`, `bootstrap` and `edge_posteriors` would cost, in a few seconds and before any search."""
    from .engine.plan import make_plan

    problem, running, _ = request(data, {"score": score, **options})
    return make_plan(problem, running)


def save_local_scores(data: Any, path: str | os.PathLike[str], score: Score = "bic", **options: Any) -> None:
    """Write each parent set that beats all its subsets, with its score, to a .jkl file."""
    from .data.jkl import check_names, write_jkl

    problem, running, _ = request(data, {"score": score, **options})
    check_names(problem.table.names)
    write_jkl(path, problem.table.names, local_score_lists(problem, running))
