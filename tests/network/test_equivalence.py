from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from .building import build, coins, noise, random_edges

NAMES = list("abcde")


def colliders(edges):
    linked = set(map(frozenset, edges))
    return {
        (a, c, b) for a, c in edges for b, d in edges if c == d and a < b and frozenset((a, b)) not in linked
    }


def reversible(edges, keeps):
    """The edges that point the other way in some equivalent DAG that `keeps` accepts."""
    found = set()
    for flips in product((False, True), repeat=len(edges)):
        other = [edge[::-1] if flip else edge for edge, flip in zip(edges, flips, strict=True)]
        if (
            keeps(other)
            and colliders(other) == colliders(edges)
            and nx.is_directed_acyclic_graph(nx.DiGraph(other))
        ):
            found |= set(edges) - set(other)
    return found


@pytest.mark.parametrize("seed", range(60))
def test_class_matches_a_listing_of_equivalent_dags(seed):
    edges = random_edges(NAMES, 0.7, seed)
    rng = np.random.default_rng(seed)
    fixed = [edge for edge in edges if rng.random() < 0.1 * (seed % 4)]
    most = max(sum(child == name for _, child in edges) for name in NAMES)
    forbidden = [edge[::-1] for edge in fixed[1::2]]
    cpdag = build(noise(NAMES), edges, required=fixed[::2], forbidden=forbidden, max_parents=most).cpdag
    assert set(cpdag.undirected) == reversible(edges, lambda other: set(fixed) <= set(other))
    assert set(cpdag.directed) == set(edges) - set(cpdag.undirected)


@pytest.mark.parametrize(
    ("knowledge", "loose"),
    [
        ({}, ["ab", "bc"]),
        ({"edge_prior": -1.0}, ["ab", "bc"]),
        ({"edge_prior": {("b", "c"): 1.0}}, ["ab"]),
        ({"tiers": [["a"], ["b", "c"]]}, []),
        ({"max_parents": {"a": 0}}, []),
        ({"interventions": {"c": [0, 1]}}, ["ab"]),
        ({"interventions": {"a": [0, 1], "b": [0, 1]}}, ["ab"]),
        ({"interventions": {"a": [0], "b": [1]}}, []),
    ],
)
def test_prior_knowledge_settles_directions(knowledge, loose):
    network = build(noise("abc"), [("a", "b"), ("b", "c")], **knowledge)
    assert ["".join(edge) for edge in network.cpdag.undirected] == loose


def test_an_edge_from_discrete_to_continuous_is_fixed():
    frame = pd.concat([coins("ab", 30), noise("c")], axis=1)
    assert build(frame, [("a", "b"), ("b", "c")]).cpdag.directed == (("b", "c"),)


@pytest.mark.parametrize(("score", "shown"), [("bdeu", True), ("qnml", True), ("k2", False), (len, False)])
def test_class_is_shown_only_where_the_score_cannot_tell(score, shown):
    network = build(coins("ab"), [("a", "b")], score)
    assert network.cpdag.undirected == (("a", "b"),)
    assert ("(~)" in str(network)) == bool(network.undirected) == shown
