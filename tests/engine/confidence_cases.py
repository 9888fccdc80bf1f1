"""Small tables, and edge posteriors by listing every order. Independent of the package."""

import itertools
import math

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from ..reference_scores import local_score


def table(kind, variables, rows, seed):
    """Dependent columns that are "discrete", "continuous", or "mixed" with the discrete ones first."""
    random = np.random.default_rng(seed)
    values = random.standard_normal((rows, variables))
    for v in range(1, variables):
        values[:, v] += values[:, random.integers(v)]
    frame = pd.DataFrame(values, columns=[f"v{v}" for v in range(variables)])
    for name in frame.columns[: {"discrete": variables, "continuous": 0, "mixed": variables // 2}[kind]]:
        levels = random.integers(2, 4)
        frame[name] = pd.qcut(frame[name], levels, labels=list("abc")[:levels])
    return frame


def subsets(names):
    return (frozenset(s) for size in range(len(names) + 1) for s in itertools.combinations(names, size))


def weights(frame, score, required=(), forbidden=(), max_parents=None, edge_prior=None, interventions=None):
    """For each child, {parents: (log prior, score)} over the families that the constraints leave."""
    families, continuous = {}, set(frame.select_dtypes(float))
    for child in frame:
        rows = frame.drop(index=(interventions or {}).get(child, []))
        banned = {u for u, v in forbidden if v == child} | {child}
        banned |= set() if child in continuous or callable(score) else continuous
        limit = max_parents.get(child) if isinstance(max_parents, dict) else max_parents
        families[child] = {
            parents: (
                sum((edge_prior or {}).get((u, child), 0.0) for u in parents),
                score(child, parents, rows) if callable(score) else local_score(rows, child, parents, score),
            )
            for parents in subsets([u for u in frame if u not in banned])
            if {u for u, v in required if v == child} <= parents and (limit is None or len(parents) <= limit)
        }
    return families


def by_all_orders(families):
    """P[parent, child] and the log marginal likelihood."""
    names, given = list(families), {}
    for child, own in families.items():
        for before in subsets([u for u in names if u != child]):
            fitting = {parents: terms for parents, terms in own.items() if parents <= before}
            prior = logsumexp([-math.inf, *(terms[0] for terms in fitting.values())])
            total = logsumexp([-math.inf, *map(sum, fitting.values())])
            shares = np.zeros(len(names))
            for parents, terms in fitting.items() if total > -math.inf else ():
                shares[[names.index(u) for u in parents]] += math.exp(sum(terms) - total)
            given[child, before] = prior, total, shares
    orders = [
        [given[child, frozenset(order[: order.index(child)])] for child in names]
        for order in itertools.permutations(names)
    ]
    priors, totals = (np.array([sum(terms[i] for terms in order) for order in orders]) for i in (0, 1))
    shares = np.array([[terms[2] for terms in order] for order in orders])
    chances = np.exp(totals - logsumexp(totals))
    return np.einsum("o,ovu->uv", chances, shares), logsumexp(totals) - logsumexp(priors)
