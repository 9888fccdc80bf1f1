"""The optimal network by the plainest means, independent of the package.

A problem is a list with, for each variable, a dict from parent set (a bit mask) to local score.
"""

import itertools
import math

import networkx as nx

from .reference_scores import local_score


def subsets(mask):
    """Every subset of a bit mask."""
    subset = mask
    while subset:
        yield subset
        subset = subset - 1 & mask
    yield 0


def bits(mask):
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def is_acyclic(parents):
    placed, before = 0, None
    while placed != before:
        before = placed
        for child, mask in enumerate(parents):
            if not mask & ~placed:
                placed |= 1 << child
    return placed.bit_count() == len(parents)


def all_dags(families):
    """Each variable's parent set, in every acyclic choice. There are 29,281 for five variables."""

    def extend(chosen):
        if len(chosen) == len(families):
            yield chosen
            return
        for mask in families[len(chosen)]:
            if is_acyclic([*chosen, mask, *[0] * (len(families) - len(chosen) - 1)]):
                yield from extend((*chosen, mask))

    return extend(())


def brute_force(families):
    """The best total over all DAGs."""
    return max(sum(own[mask] for own, mask in zip(families, dag, strict=True)) for dag in all_dags(families))


def best_parents(families):
    """F[v][A]: the best score of v with parents among A, or -inf."""
    tables = []
    for own in families:
        table = []
        for subset in range(1 << len(families)):
            table.append(max([own.get(subset, -math.inf), *(table[subset ^ 1 << u] for u in bits(subset))]))
        tables.append(table)
    return tables


def forward(families):
    """Q[A]: the best total of the variables in A, with parents in A."""
    f, q = best_parents(families), [0]
    for subset in range(1, 1 << len(families)):
        q.append(max(q[subset ^ 1 << v] + f[v][subset ^ 1 << v] for v in bits(subset)))
    return q


def backward(families):
    """R[A]: the best total of the variables in A, when they come after all the others."""
    f, r, everyone = best_parents(families), [0], (1 << len(families)) - 1
    for subset in range(1, everyone + 1):
        r.append(max(r[subset ^ 1 << v] + f[v][everyone ^ subset] for v in bits(subset)))
    return r


def plain_dp(families):
    """The best total, by Ott's dynamic programme."""
    return forward(families)[-1]


def obeys(child, parents, required=(), forbidden=(), allowed=None, tiers=(), max_parents=None, **_):
    """Whether one family agrees with the options of `learn`."""
    tier = {name: number for number, names in enumerate(tiers) for name in names}
    limit = max_parents.get(child) if isinstance(max_parents, dict) else max_parents
    return (
        (limit is None or len(parents) <= limit)
        and all(parent in parents for parent, other in required if other == child)
        and all((parent, child) not in forbidden for parent in parents)
        and all(allowed is None or (parent, child) in allowed for parent in parents)
        and all(tier.get(parent, -1) <= tier.get(child, math.inf) for parent in parents)
    )


def family_score(frame, child, parents, score, ess=1.0, edge_prior=None, interventions=None, **_):
    """One family's score under the options of `learn`."""
    if child in (interventions or {}):
        frame = frame.drop(index=frame.index[interventions[child]])
    prior = sum((edge_prior or {}).get((parent, child), 0.0) for parent in parents)
    return local_score(frame, child, parents, score, ess) + prior


def scored_families(frame, score, **options):
    """The problem that `learn(frame, score, **options)` solves."""
    names = list(frame)
    problem = []
    for child in names:
        others = [name for name in names if name != child]
        choices = itertools.chain.from_iterable(itertools.combinations(others, k) for k in range(len(names)))
        problem.append(
            {
                sum(1 << names.index(name) for name in parents): family_score(
                    frame, child, parents, score, **options
                )
                for parents in choices
                if obeys(child, parents, **options)
            }
        )
    return problem


def rescored(parents, frame, score, **options):
    """The score of {child: parents}, which must be a DAG over all columns that agrees with the options."""
    assert list(parents) == list(frame)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(dict(parents)))
    assert all(obeys(child, own, **options) for child, own in parents.items())
    return math.fsum(family_score(frame, child, own, score, **options) for child, own in parents.items())
