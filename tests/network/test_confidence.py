import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from paraos_dask.network.confidence import consensus


def posteriors(names, **arrows):
    frame = pd.DataFrame(0.0, index=list(names), columns=list(names))
    for (parent, child), value in arrows.items():
        frame.loc[parent, child] = value
    return frame


def test_both_directions_count_towards_the_threshold():
    result = consensus(posteriors("abcz", ab=0.3, ba=0.3, bc=0.1, cb=0.7, ac=0.49))
    assert result.variables == list("abcz")
    assert result.strengths == pytest.approx({("a", "b"): 0.6, ("c", "b"): 0.8})
    assert result.undirected == (("a", "b"),)
    assert len(consensus(posteriors("abc", ab=0.01), 0).edges) == 1


def test_a_bootstrap_table_gives_the_same_as_its_matrix():
    rows = [("a", "b", 0.8, 0.25), ("b", "a", 0.8, 0.75), ("c", "b", 0.6, 0.0), ("a", "z", 0.0, 0.0)]
    result = consensus(pd.DataFrame(rows, columns=["from", "to", "strength", "direction"]))
    expected = consensus(posteriors("abcz", ab=0.2, ba=0.6, bc=0.6).iloc[::-1])
    assert (result.parents, str(result)) == (expected.parents, str(expected))


def test_the_weakest_edge_of_a_cycle_is_dropped_and_named():
    result = consensus(posteriors("abc", ab=0.9, bc=0.6, ca=0.8))
    assert result.dropped == (("b", "c"),)
    assert "cycle: 'b' -> 'c'" in str(result)


def test_an_undecided_edge_turns_round_to_avoid_a_cycle():
    result = consensus(posteriors("abc", ab=0.6, bc=0.6, ca=0.55, ac=0.45))
    assert (result.parents["c"], result.dropped) == (("a", "b"), ())


def test_ties_invent_no_collider():
    result = consensus(posteriors("abc", ac=0.5, ca=0.5, bc=0.5, cb=0.5))
    assert sorted(map(len, result.parents.values())) == [0, 1, 1]


@pytest.mark.parametrize("seed", range(20))
def test_always_acyclic(seed):
    shares = np.random.default_rng(seed).dirichlet([0.5] * 3, (12, 12))
    arrows = np.triu(shares[..., 0], 1) + np.triu(shares[..., 1], 1).T
    result = consensus(pd.DataFrame(arrows), seed / 20)
    assert nx.is_directed_acyclic_graph(result.to_networkx())
    reaching = np.triu(arrows + arrows.T >= seed / 20, 1).sum()
    assert len(result.edges) + len(result.dropped) == reaching


def test_exports(tmp_path):
    result = consensus(posteriors("abz", ab=0.75))
    for extension in ("json", "csv", "dot"):
        result.save(tmp_path / f"c.{extension}")
    assert json.loads((tmp_path / "c.json").read_text())["version"] == 1
    assert (tmp_path / "c.csv").read_text().split()[1:] == ["a,b,True,0.75,1.0", "z,,,,"]
    assert "penwidth=2.75" in (tmp_path / "c.dot").read_text()
    with pytest.raises(ValueError, match="End its name"):
        result.save(tmp_path / "c.bif")


@pytest.mark.parametrize(
    ("confidence", "threshold", "message"),
    [
        (posteriors("ab"), 50, "threshold"),
        (posteriors("ab", ab=np.nan), 0.5, "from 0 to 1"),
        (posteriors("ab", ab=0.9, ba=0.9), 0.5, "sum to 1"),
        (posteriors("ab").reset_index(), 0.5, "Give a DataFrame"),
        (np.zeros((2, 2)), 0.5, "Give a DataFrame"),
    ],
)
def test_bad_input(confidence, threshold, message):
    with pytest.raises(ValueError, match=message):
        consensus(confidence, threshold)
