import math
from collections import Counter

import pandas as pd
import pytest

from paraos_dask import learn, score_network

from ..reference_scores import local_score
from .tables import survey_table


def bic(child, parents, data):
    return local_score(data, child, parents, "bic")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"block_bits": 1, "required": [("W", "Y")], "max_parents": 2},
        {"interventions": {"Y": range(20)}, "edge_prior": {("A", "W"): 30}},
    ],
)
def test_a_function_finds_what_the_built_in_score_does(options):
    frame = survey_table(80)[list("ABWXY")]
    network, expected = learn(frame, bic, **options), learn(frame, "bic", **options)
    assert network.score == pytest.approx(expected.score, abs=1e-7)
    assert score_network(frame, network.edges, bic, **options) == pytest.approx(network.score)


def test_the_function_sees_labels_ordered_parents_and_its_own_rows():
    frame, seen = survey_table(30)[list("WAB")], {}

    def record(child, parents, data):
        seen[child, parents] = data
        return -len(parents)

    assert learn(frame, record, interventions={"A": [0, 1, 2]}).edges == []
    assert {parents for child, parents in seen if child == "B"} == {(), ("W",), ("A",), ("W", "A")}
    pd.testing.assert_frame_equal(seen["B", ()], frame)
    pd.testing.assert_frame_equal(seen["A", ()], frame[3:].reset_index(drop=True))


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_arrives_intact_and_stops_the_walk(kind):
    calls = Counter()

    def failing(child, parents, data):
        calls[len(parents) > 1] += 1
        if len(parents) == 3:
            raise kind("my own words")
        return 0.0

    with pytest.raises(kind, match="my own words"):
        learn(survey_table(30), failing, threads=1)
    assert calls[True] < 40  # of 960 such families


@pytest.mark.parametrize("value", [math.nan, math.inf, None, "1.5"])
def test_what_is_not_a_score_is_refused(value):
    with pytest.raises(ValueError, match=r"The score of '.' given \('.', '.'\) is .* Return a finite"):
        learn(survey_table(30), lambda child, parents, data: value if len(parents) == 2 else 0.0)


def test_minus_infinity_rules_out_a_family_but_not_its_supersets():
    def pairs_only(child, parents, data):
        return {0: 0.0, 2: 1.0}.get(len(parents), -math.inf)

    assert learn(survey_table(30)[list("ABCD")], pairs_only).score == 2


def test_a_gain_past_the_fixed_point_range_is_refused_rather_than_clipped():
    with pytest.raises(ValueError, match="Divide the whole score"):
        learn(survey_table(30), lambda child, parents, data: 1e12 * (len(parents) == 2))


def test_large_gains_that_single_parents_show_are_in_range():
    table = survey_table(30)[list("ABCD")]
    assert learn(table, lambda child, parents, data: 1e7 * len(parents)).score == 6e7
    with pytest.raises(ValueError, match="too much to compare networks exactly"):
        learn(table, lambda child, parents, data: 1e12 * len(parents))
