"""The public functions that say how sure each edge is. They take the keywords of `learn`."""

from collections import Counter
from collections.abc import Callable
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from .data.problem import Problem
from .lattice.subsets import members
from .network.equivalence import Background, equivalence_class
from .options import is_jkl, request

if TYPE_CHECKING:
    import pandas as pd

PRIOR = (
    "Order-modular: each pair of an order and a DAG that fits it has equal weight, times any edge prior. "
    "That is not uniform over DAGs: one that fits more orders weighs more."
)
_MOST_REPLICATES = 1_000_000


def edge_posteriors(data: Any, score: str | Callable[..., float] = "bic", **options: Any) -> "pd.DataFrame":
    """The exact posterior probability of every edge, summed over all networks (Koivisto 2006).

    Time and space double with each variable, whatever the data.

    Returns:
        P(row → column). Its `attrs` hold the "prior" in words, the reader's "notes" on the table, and the
        "log_marginal_likelihood": ln of the mean of exp(score) under that prior, normalised to sum to 1.

    Raises:
        ValueError: For bad input, for a job that cannot fit, and at a limit.
    """
    import pandas as pd

    from .engine.posteriors import posteriors

    if is_jkl(data):
        raise ValueError(
            "A .jkl file leaves out most parent sets, so it gives no posteriors. Give the table."
        )
    problem, running, _ = request(data, {"score": score, **options})
    result, names = posteriors(problem, running), list(problem.table.names)
    frame = pd.DataFrame(result.probabilities, index=names, columns=names)
    frame.attrs.update(
        prior=PRIOR, log_marginal_likelihood=result.log_marginal_likelihood, notes=list(problem.table.notes)
    )
    return frame


def bootstrap(
    data: Any,
    score: str | Callable[..., float] = "bic",
    *,
    replicates: int = 200,
    seed: int = 0,
    **options: Any,
) -> "pd.DataFrame":
    """How often each edge is in the optimal network of a resample of the rows.

    Args:
        replicates: The number of resamples.
        seed: With the number of rows, this alone decides the resamples.

    Returns:
        A row for each ordered pair of variables, as in bnlearn. `strength` is the share of resamples in which
        `from` and `to` are adjacent. `direction` is the share of those in which the edge points from `from`
        to `to`, where one that the equivalence class leaves undirected counts half each way.

    Raises:
        ValueError: For bad input, and at a limit.
    """
    from .engine.bootstrap import resample_optima

    if not (_is_whole(replicates) and 1 <= replicates <= _MOST_REPLICATES):
        raise ValueError(
            f"replicates must be a whole number from 1 to {_MOST_REPLICATES:,}, not {replicates!r}."
        )
    if not (_is_whole(seed) and seed >= 0):
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    if is_jkl(data):
        raise ValueError("A .jkl file has no rows to resample. Give the table.")
    problem, running, _ = request(data, {"score": score, **options})
    frame = strength_table(problem, resample_optima(problem, running, int(replicates), int(seed)))
    frame.attrs.update(
        variables=list(problem.table.names),
        replicates=int(replicates),
        seed=int(seed),
        notes=list(problem.table.notes),
    )
    return frame


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def strength_table(problem: Problem, optima: np.ndarray) -> "pd.DataFrame":
    """Count the edges of networks, given as parent masks by [network, child], over equivalence classes."""
    import pandas as pd

    names, background = problem.table.names, Background.of(problem)
    column, arrows = {name: v for v, name in enumerate(names)}, np.zeros((len(names), len(names)))
    for masks, count in Counter(map(tuple, optima.tolist())).items():
        edges = [(names[u], child) for child, mask in zip(names, masks, strict=True) for u in members(mask)]
        found = equivalence_class(names, edges, background)
        for parent, child in found.directed:
            arrows[column[parent], column[child]] += count
        for one, other in found.undirected:
            arrows[[column[one], column[other]], [column[other], column[one]]] += count / 2
    starts, ends = np.nonzero(~np.eye(len(names), dtype=bool))
    either = (arrows + arrows.T)[starts, ends]
    return pd.DataFrame(
        {
            "from": [names[u] for u in starts],
            "to": [names[v] for v in ends],
            "strength": either / len(optima),
            "direction": arrows[starts, ends] / np.maximum(either, 1),
        }
    )
