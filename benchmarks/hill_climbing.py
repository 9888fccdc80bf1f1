"""Greedy hill climbing on the very local scores that the exact search uses (the paper's Section 4.1).

A climb takes the best addition, deletion or reversal of an edge until none helps. The first starts from
the empty network, and each restart from a random one. The exit status is 1 if a climb beats the optimum.
"""

import sys
from collections.abc import Sequence

import numba
import numpy as np
import pandas as pd
from tables import Row, make_parser, show

from paraos_dask import learn, simulate
from paraos_dask.options import request
from paraos_dask.scores.every import every_score
from paraos_dask.scores.families import Family, LocalScores

TOLERANCE = 1e-6  # scores that differ by less are equal
START_DEGREE = 2.0
CASES = (("bnrc", 16, 50), ("bdeu", 20, 50), ("bdeu", 18, 500), ("bic", 20, 500))  # score, variables, rows


def score_table(data: pd.DataFrame, score: str) -> np.ndarray:
    """[child, parents as bits]: every local score, with nothing pruned."""
    scores, count = LocalScores(request(data, {"score": score}).problem), data.shape[1]
    table = np.full((count, 1 << count), -np.inf)
    for child in range(count):
        others = tuple(u for u in range(count) if u != child)
        family = Family(others, (), len(others), scores.family(child).baseline)
        every = every_score(scores, child, family, np.zeros(1, np.int64))
        table[child].reshape(-1, 2, 1 << child)[:, 0] = every.reshape(-1, 1 << child)
    return table


@numba.njit
def _ancestors(parents: np.ndarray) -> np.ndarray:
    above = parents.copy()
    for middle in range(len(above)):
        for v in range(len(above)):
            if above[v] >> middle & 1:
                above[v] |= above[middle]
    return above


@numba.njit
def climb(table: np.ndarray, parents: np.ndarray) -> float:
    """Move `parents` to a local optimum, and return its score."""
    count = len(parents)
    toggled = np.empty((count, count))  # [v, u]: what v gains by taking or dropping the parent u
    stale = (1 << count) - 1
    while True:
        for v in range(count):
            if stale >> v & 1:
                for u in range(count):
                    toggled[v, u] = table[v, parents[v] ^ 1 << u] - table[v, parents[v]]
        above = _ancestors(parents)
        best, child, parent, reverse = TOLERANCE, -1, -1, False
        for v in range(count):
            indirect = 0
            for u in range(count):
                if parents[v] >> u & 1:
                    indirect |= above[u]
            for u in range(count):
                if toggled[v, u] > best and not above[u] >> v & 1:
                    best, child, parent, reverse = toggled[v, u], v, u, False
                if (parents[v] & ~indirect) >> u & 1 and toggled[v, u] + toggled[u, v] > best:
                    best, child, parent, reverse = toggled[v, u] + toggled[u, v], v, u, True
        if child < 0:
            break
        parents[child] ^= 1 << parent
        stale = 1 << child
        if reverse:
            parents[parent] ^= 1 << child
            stale |= 1 << parent
    total = 0.0
    for v in range(count):
        total += table[v, parents[v]]
    return total


def random_networks(count: int, variables: int, random: np.random.Generator) -> np.ndarray:
    """[network, child]: the parents as bits, which come earlier in a random order."""
    places = random.random((count, variables))
    edges = random.random((count, variables, variables)) < START_DEGREE / (variables - 1)
    return (edges & (places[:, None, :] < places[:, :, None])) @ (1 << np.arange(variables))


def shortfalls(score: str, variables: int, rows: int, seed: int, restarts: int) -> np.ndarray:
    """How far below the optimum each climb ends on one simulated table; the empty start comes first."""
    truth = simulate(variables, rows, seed=seed)
    data = truth.discrete if score == "bdeu" else truth.data
    table, optimum = score_table(data, score), learn(data, score, progress=False).score
    starts = random_networks(restarts + 1, variables, np.random.default_rng(seed))
    starts[0] = 0
    gaps = optimum - np.array([climb(table, start) for start in starts])
    return np.where(np.abs(gaps) < TOLERANCE, 0.0, gaps)


def compare(quick: bool) -> list[Row]:
    tables, restarts = (2, 50) if quick else (4, 10_000)
    results = []
    for score, variables, rows in [("bnrc", 6, 50), ("bdeu", 8, 200)] if quick else CASES:
        gaps = np.array([shortfalls(score, variables, rows, seed, restarts) for seed in range(tables)])
        first, best = gaps[:, 0], gaps.min(axis=1)
        results.append(
            {
                "Score": score,
                "Variables": variables,
                "Rows": rows,
                "Beat the optimum": int((gaps < 0).sum()),
                "One climb misses": f"{(first > 0).sum()} of {tables}",
                "Its mean gap": first.mean(),
                "Restarts that miss (%)": f"{100 * (gaps[:, 1:] > 0).mean():.2f}",
                "Their median gap": np.median(gaps[:, 1:]),
                "Best of all misses": f"{(best > 0).sum()} of {tables}",
                "Its largest gap": best.max(),
            }
        )
    show(
        f"Hill climbing on {tables} simulated tables a row: one climb from the empty network, and "
        f"{restarts:,} restarts. Gaps are below the optimum, in natural logs.",
        results,
    )
    return results


def main(arguments: Sequence[str] | None = None) -> int:
    rows = compare(make_parser(__doc__).parse_args(arguments).quick)
    return int(any(row["Beat the optimum"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
