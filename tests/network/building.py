"""Networks with a chosen structure, so that results can be tested without a search."""

import numpy as np
import pandas as pd

from paraos_dask.data.knowledge import Knowledge, resolve
from paraos_dask.data.problem import Problem, Scoring
from paraos_dask.data.table import Table
from paraos_dask.engine.solution import LevelReport, Solution
from paraos_dask.network.result import Network

AWKWARD = ["0", "IL-6", "a:b", '"x"', "<b>", "=1+1", "変数", "$\\bad{$", "end\\", "[p|q]", "a, b", "&amp;"]
AWKWARD += ["table1", "variable", "%41", "Aa", "aa", "two\nlines", "// c", "table", "IL_6", "alone"]


def build(frame, edges, score="bic", ess=1.0, outcome=None, **knowledge):
    columns, levels = [], []
    for _, series in frame.items():
        labels = None if series.dtype.kind == "f" else series.astype("category").cat
        columns.append(series.to_numpy() if labels is None else labels.codes.to_numpy(np.uint16))
        levels.append(None if labels is None else tuple(map(str, labels.categories)))
    names = tuple(frame.columns)
    table = Table(names, tuple(columns), tuple(levels), ("A note from the reader.",))
    pairs = [(names.index(parent), names.index(child)) for parent, child in edges]
    solution = {
        "parents": tuple(sum(1 << u for u, v in pairs if v == child) for child in range(len(names))),
        "local_scores": tuple(-1.0 - child for child in range(len(names))),
        "strengths": {pair: np.inf if at == 1 else 0.5 + at for at, pair in enumerate(pairs)},
        "optimal": True,
        "bound": None,
        "advice": "",
        "report": (LevelReport("S", 0, 2, 16, 0.1, 0.2, 0.01, 0, 64, 64),),
    }
    problem = Problem(table, Scoring(score, ess), resolve(Knowledge(**knowledge), table))
    return Network.from_solution(problem, Solution(**solution | (outcome or {})), {"score": str(score)})


def noise(names, rows=30, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, len(names))), columns=list(names))


def coins(names, rows=60, seed=0, levels=("no", "yes")):
    return pd.DataFrame(np.random.default_rng(seed).choice(levels, (rows, len(names))), columns=list(names))


def random_edges(names, density, seed):
    rng = np.random.default_rng(seed)
    order = [names[at] for at in rng.permutation(len(names))]
    return [(a, b) for at, b in enumerate(order) for a in order[:at] if rng.random() < density]


def awkward_network(levels=("no", "yes")):
    """A chain of awkward names with one collider, and a last variable that is isolated."""
    edges = [*zip(AWKWARD[:-2], AWKWARD[1:-1], strict=True), ("0", "<b>")]
    return build(coins(AWKWARD, levels=levels), edges, "bdeu")
