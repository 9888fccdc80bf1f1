import json
import subprocess
import sys

import networkx as nx
import pandas as pd
import pytest

from .building import build, coins, noise

EDGES = [("a", "b"), ("b", "c")]


def test_attributes():
    network = build(noise("cbaz"), EDGES)
    assert network.parents == {"c": ("b",), "b": ("a",), "a": (), "z": ()}
    assert network.variables == list("cbaz")
    assert (network.score, network.gap) == (-10, 0)
    assert network.adjacency.stack().loc[lambda ones: ones == 1].index.tolist() == network.edges
    assert network.report.loc[0, "items"] == 16
    assert json.loads(json.dumps(network.as_dict(), allow_nan=False))["edges"] == [["b", "c"], ["a", "b"]]


def test_summary_of_a_stopped_search():
    outcome = {"optimal": False, "bound": -3.5, "advice": "Raise time_limit."}
    text = str(build(pd.concat([coins("a", 30), noise("bc")], axis=1), EDGES, outcome=outcome))
    for part in ("not proven", "gap of 2.5000", "Raise time_limit.", "discrete, 2 levels", "from the reader"):
        assert part in text
    assert ["b", "continuous", "a"] in [line.split() for line in text.splitlines()]
    assert build(noise("a"), [], outcome={"optimal": False}).gap is None


def test_summary_spells_out_control_characters():
    assert "\\x1b[2Jred\\nline" in str(build(noise(["\x1b[2Jred\nline"]), []))


def test_the_result_imports_nothing_heavy():
    code = "import sys, paraos_dask.network.result; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"matplotlib", "networkx", "pandas", "scipy", "pgmpy"} & set(loaded.split())


def test_comparison_of_dags():
    network = build(noise("abcde"), [*EDGES, ("c", "d")], "bnrc")
    reference = [("a", "b"), ("c", "b"), ("a", "e"), ("d", "e")]
    for other in (
        reference,
        nx.DiGraph(reference),
        pd.DataFrame(reference),
        build(noise("abcde"), reference),
    ):
        result = network.compare(other)
        assert (result.shd, result.precision, result.recall) == (4, 1 / 3, 1 / 4)
        assert (result.misdirected, result.extra) == ((("b", "c"),), (("c", "d"),))


def test_equivalent_networks_compare_equal():
    network, turned = build(noise("abc"), EDGES), [("c", "b"), ("b", "a")]
    assert network.compare(turned).shd == 0
    assert network.compare(turned, equivalence=False).shd == 2
    assert network.compare([("a", "b"), ("c", "b")]).shd == 2
    assert network.compare(network.cpdag).shd == 0
    assert network.compare(network.adjacency).shd == 0


@pytest.mark.parametrize(
    ("other", "message"),
    [([("a", "q")], "'q'"), ([("a", "b"), ("b", "a")], "cycle"), (["ab"], "pairs"), (None, "pairs")],
)
def test_comparison_refuses_bad_references(other, message):
    with pytest.raises(ValueError, match=message):
        build(noise("abc"), EDGES).compare(other)
