import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from paraos_dask.data.knowledge import Knowledge, read_knowledge, resolve
from paraos_dask.data.prepare import prepare
from paraos_dask.data.reading import Reading
from paraos_dask.data.table import Table

NAMES = Table(("A", "B", "C"), (), ())
FRAME = pd.DataFrame({"A": [0, 1, np.nan, 1, 0, 1], "B": [0, 0, 1, 1, 0, 1]}, index=range(10, 16))


def resolved(**options):
    return resolve(Knowledge(**options), NAMES)


def observed(frame, interventions):
    _, constraints = prepare(
        frame, Reading(missing="drop"), Knowledge(interventions=interventions), "discrete"
    )
    return [rows if rows is None else rows.tolist() for rows in constraints.observed]


def test_no_knowledge():
    free = resolved()
    assert (free.allowed, free.required, free.max_parents) == ((0b110, 0b101, 0b011), (0, 0, 0), (2, 2, 2))
    assert free.observed == (None,) * 3 and not free.log_prior.any()


def test_edges_tiers_and_limits():
    assert resolved(required=[("A", "C")]).required == (0, 0, 0b001)
    assert resolved(forbidden=[("A", "C")]).allowed == (0b110, 0b101, 0b010)
    assert resolved(tiers=[["A", "B"], "C"]).allowed == (0b010, 0b001, 0b011)
    assert resolved(tiers=["C", "A"]).allowed == (0b110, 0b101, 0b010)
    assert resolved(max_parents=9).max_parents == (2, 2, 2)
    assert resolved(max_parents={"B": 0}).max_parents == (2, 0, 2)


def test_allowed_edges_are_directed_unless_their_graph_is_not():
    pairs = [("A", "B")]
    for edges in (pairs, nx.DiGraph(pairs), pd.DataFrame(pairs)):
        assert resolved(allowed=edges).allowed == (0, 0b001, 0)
    assert resolved(allowed=nx.Graph(pairs)).allowed == (0b010, 0b001, 0)
    assert resolved(allowed=[]).allowed == (0, 0, 0)


def test_an_iterator_serves_twice_and_numbers_name_columns():
    knowledge, table = Knowledge(required=zip([0], [1], strict=True)), Table(("0", "1"), (), ())
    assert resolve(knowledge, table).required == resolve(knowledge, table).required == (0, 1)


def test_edge_priors():
    matrix = [[0, 1.5, 0], [0, 0, 0], [-2, 0, 0]]
    frame = pd.DataFrame(matrix, index=list("ABC"), columns=list("ABC"))
    for prior in ({("A", "B"): 1.5, ("C", "A"): -2}, frame[::-1]):
        assert resolved(edge_prior=prior).log_prior.tolist() == matrix
    assert resolved(edge_prior=-1).log_prior.tolist() == (np.eye(3) - 1).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"required": [("A", "B")], "forbidden": [("A", "B")]},
            "'A' -> 'B' is required, but it is also forbidden",
        ),
        ({"required": [("A", "B")], "allowed": [("B", "A")]}, "not among the allowed"),
        ({"required": [("A", "B")], "tiers": ["B", "A"]}, "the tiers"),
        ({"required": [("A", "B"), ("B", "C"), ("C", "A")]}, "'A' -> 'B' -> 'C' -> 'A'"),
        ({"required": [("A", "A")]}, "cycle: 'A' -> 'A'"),
        ({"required": [("A", "C"), ("B", "C")], "max_parents": 1}, "'C' has 2 required parents"),
        ({"required": ("AB", "BC")}, "(parent, child) pairs"),
        ({"forbidden": [("A", "D")]}, "forbidden names 'D'"),
        ({"tiers": ["A", ["A", "B"]]}, "'A' is in two tiers"),
        ({"tiers": "AB"}, "list of lists"),
        ({"max_parents": -1}, "whole number"),
        ({"max_parents": {"D": 1}}, "max_parents names 'D'"),
        ({"edge_prior": {("A", "B"): -np.inf}}, "forbidden or required"),
        ({"edge_prior": {("A", "A"): 1}}, "to itself"),
        ({"edge_prior": np.zeros((3, 3))}, "a DataFrame"),
    ],
)
def test_contradictions(options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        resolved(**options)


def test_a_constant_variable_cannot_have_a_required_edge():
    with pytest.raises(ValueError, match="'B' is constant"):
        prepare({"A": [0, 1], "B": [1, 1]}, Reading(), Knowledge(required=[("B", "A")]), "discrete")


@pytest.mark.parametrize(
    "rows",
    [
        [2, 3],
        range(2, 4),
        {2, 3},
        np.arange(6) // 2 == 1,
        pd.Index([12, 13]),
        FRAME.index.to_series().between(12, 13),
    ],
)
def test_interventions_refer_to_the_rows_before_dropping(rows):
    assert observed(FRAME, {"B": rows}) == [None, [True, True, False, True, True]]


def test_interventions_from_a_column(tmp_path):
    frame = FRAME.assign(set=["control", "A", "B", "A; B", None, "NA"])
    frame.to_csv(tmp_path / "t.csv", index=False)
    for data in (frame, tmp_path / "t.csv"):
        assert observed(data, "set") == [[True, False, False, True, True], [True, True, False, True, True]]
    with pytest.raises(ValueError, match="holds 'drug'"):
        observed(FRAME.assign(set="drug"), "set")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([6], "from 0 to 5"),
        ([-1], "from 0 to 5"),
        ([True, False], "2 bools, for 6 rows"),
        ([0, 1, 0, 0, 1, 0], "Give bools"),
        ([0.5], "row positions"),
        (range(6), "every row"),
        (pd.Index([0]), "index lacks"),
        (pd.Series([True] + [False] * 5), "Reindex"),
    ],
)
def test_bad_interventions(rows, message):
    with pytest.raises(ValueError, match=message):
        observed(FRAME, {"B": rows})


def test_a_knowledge_file(tmp_path):
    path = tmp_path / "knowledge.toml"
    path.write_text(
        """
        version = 1
        required = [["A", "B"]]
        allowed = [["A", "B"]]
        allowed_undirected = [["B", "C"]]
        edge_prior = [["B", "C", 1.5]]
        max_parents = { C = 1 }
        """
    )
    constraints = resolve(read_knowledge(path), NAMES)
    assert (constraints.required, constraints.allowed) == ((0, 0b001, 0), (0, 0b101, 0b010))
    assert (constraints.max_parents, constraints.log_prior[1, 2]) == ((2, 2, 1), 1.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("whitelist = []", "unknown keys: 'whitelist'"),
        ("version = 2", "version 2"),
        ("required = [", "not valid TOML"),
        ('edge_prior = [["A", "B"]]', "takes a list such as"),
        ('edge_prior = [["A", "B", 1], ["A", "B", 2]]', "twice"),
        (None, "cannot be read"),
    ],
)
def test_bad_knowledge_files(tmp_path, text, message):
    if text is not None:
        (tmp_path / "k.toml").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_knowledge(tmp_path / "k.toml")
