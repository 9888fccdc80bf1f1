"""Scores against values from outside: R's bnlearn 5.1, pgmpy and numerical integration."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

from paraos_dask import learn, score_network

from ..reference_scores import local_score, spline_features
from .building import family_score
from .tables import survey_table

DISCRETE = pd.DataFrame(
    {"A": list("aaaaaabbbccc"), "B": list("xxxyyyxxxyyy"), "C": list("uuvvwwuuwvvw")}, dtype="category"
)
CONTINUOUS = pd.DataFrame(
    {"X": range(1, 9), "Y": [2, 1, 4, 3, 7, 5, 8, 6], "Z": [1, 3, 2, 6, 5, 9, 7, 12]}, dtype=float
)
FROM_R = [
    ("ABCD", "A", "", "bic", -588.2836782232),
    ("ABCD", "C", "AB", "bic", -535.6397555666),
    ("ABCD", "D", "ABC", "bic", -394.5042033183),
    ("ABCD", "A", "", "aic", -583.8867485679),
    ("ABCD", "C", "AB", "aic", -496.0673886696),
    ("ABCD", "D", "ABC", "aic", -341.7410474557),
    ("ABCD", "A", "", "bdeu", -588.7904480509),
    ("ABCD", "C", "AB", "bdeu", -529.3814437246),
    ("ABCD", "D", "ABC", "bdeu", -389.2295467010),
    ("ABCD", "A", "", "k2", -587.5930502795),
    ("ABCD", "C", "AB", "k2", -521.7689147146),
    ("ABCD", "D", "ABC", "k2", -346.2505476746),
    ("ABCD", "A", "", "fnml", -588.3346417108),
    ("ABCD", "C", "AB", "fnml", -516.1671422349),
    ("ABCD", "D", "ABC", "fnml", -351.0255858682),
    ("ABCD", "A", "", "qnml", -588.3346417108),
    ("ABCD", "C", "AB", "qnml", -513.9645960133),
    ("ABCD", "D", "ABC", "qnml", -354.9773144030),
    ("WXYZ", "W", "", "bge", -1513.7243068759),
    ("WXYZ", "X", "W", "bge", -335.5135453824),
    ("WXYZ", "Z", "WXY", "bge", -421.9220786661),
]
REGRESSIONS_FROM_R = [
    ("WXYZ", "W", "", "bic", -1509.7437622010),
    ("WXYZ", "X", "W", "bic", -334.2758908741),
    ("WXYZ", "Z", "WXY", "bic", -417.5895288012),
    ("WXYZ", "W", "", "aic", -1505.3468325457),
    ("WXYZ", "X", "W", "aic", -327.6804963913),
    ("WXYZ", "Z", "WXY", "aic", -406.5972046632),
    ("ABCDWXYZ", "Y", "A", "bic", -1326.1213271864),
    ("ABCDWXYZ", "Y", "ABX", "bic", -1154.9119719581),
    ("ABCDWXYZ", "Z", "DXY", "bic", -277.1021480669),
    ("ABCDWXYZ", "Z", "ABCW", "bic", -1322.7830147314),
    ("ABCDWXYZ", "Y", "A", "aic", -1312.9305382208),
    ("ABCDWXYZ", "Y", "ABX", "aic", -1115.3396050611),
    ("ABCDWXYZ", "Z", "DXY", "aic", -259.5144294461),
    ("ABCDWXYZ", "Z", "ABCW", "aic", -1164.4935471437),
]


@pytest.fixture(params=[family_score, local_score], ids=["kernel", "reference"])
def scorer(request):
    return request.param


@pytest.mark.parametrize(
    ("score", "settings", "expected"),
    [
        ("bic", {}, -22.5476099183),
        ("bdeu", {}, -19.4490295734),
        ("bdeu", {"ess": 10}, -14.0987137537),
        ("k2", {}, -13.6047895266),
        ("fnml", {}, -14.7304393644),
        ("qnml", {}, -14.0182486034),
    ],
)
def test_small_discrete_table(scorer, score, settings, expected):
    assert scorer(DISCRETE, "C", "AB", score, **settings) == pytest.approx(expected, abs=1e-9)


def test_a_declared_level_counts(scorer):
    frame = DISCRETE.assign(C=DISCRETE["C"].cat.add_categories("z"))
    assert scorer(frame, "C", "AB", "bdeu") == pytest.approx(-21.8034670600, abs=1e-9)


@pytest.mark.parametrize(
    ("score", "expected"), [("bic", -11.1651512449), ("bge", -17.4261699271), ("bnrc", -12.9645556140)]
)
def test_small_continuous_table(scorer, score, expected):
    assert scorer(CONTINUOUS, "Z", "XY", score) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("columns", "child", "parents", "score", "expected"), FROM_R)
def test_values_from_r(scorer, columns, child, parents, score, expected):
    assert scorer(survey_table()[list(columns)], child, parents, score) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("columns", "child", "parents", "score", "from_r"), REGRESSIONS_FROM_R)
def test_regressions_differ_from_r_only_by_its_unbiased_variance(
    scorer, columns, child, parents, score, from_r
):
    frame = survey_table()[list(columns)]
    factors = [parent for parent in parents if parent in "ABCD"]
    cells = frame.groupby(factors, observed=True).size() if factors else [len(frame)]
    fitted = len(parents) - len(factors) + 1
    shortfall = sum(rows / 2 * math.log(rows / (rows - fitted)) - fitted / 2 for rows in cells)
    assert scorer(frame, child, parents, score) == pytest.approx(from_r + shortfall, abs=1e-8)


@pytest.mark.parametrize(
    ("parents", "expected"),
    [([], -73.655962813), (["g02"], -75.538569792), (["g02", "g03", "g04", "g05"], -67.671962459)],
)
def test_bnrc_on_fifty_rows(scorer, shared_data, parents, expected):
    frame = pd.read_csv(shared_data / "paper10.csv")
    assert scorer(frame, "g01", parents, "bnrc") == pytest.approx(expected, abs=1e-8)


def test_bnrc_is_the_integral_that_defines_it():
    """Sum likelihood times prior over a grid of the intercept, both weights and ln σ²."""
    x, y, grid = (
        np.array([0.0, 1, 3, 0, 3, 1, 3]),
        np.array([0.3, 2.0, 1.1, -0.4, 0.2, 1.2, 1.5]),
        (0.25, 1.0),
    )
    directions, lengths, _ = np.linalg.svd(spline_features(x), full_matrices=False)
    design = (directions * lengths)[:, :2]  # three distinct values leave two directions, of equal prior
    standard, axis = (y - y.mean()) / y.std(), np.linspace(-6.5, 6.5, 45)
    steps = np.stack(np.meshgrid(axis, axis, axis), axis=-1).reshape(-1, 3) / math.sqrt(len(y))
    basis, log_variances = np.column_stack([np.ones(len(y)), design]), np.linspace(-4, 9, 53)
    centre, terms = np.linalg.lstsq(basis, standard)[0], []
    for g in grid:
        for log_variance in log_variances:
            variance = math.exp(log_variance)
            points = centre + steps * math.sqrt(variance)
            squares = ((standard - points @ basis.T) ** 2).sum(axis=1) + (points[:, 1:] ** 2).sum(axis=1) / g
            density = (
                -squares / (2 * variance) - (len(y) + 2) / 2 * math.log(2 * math.pi * variance) - math.log(g)
            )
            terms.append(
                logsumexp(density) + 3 * math.log((axis[1] - axis[0]) * math.sqrt(variance / len(y)))
            )
    integral = logsumexp(terms) + math.log((log_variances[1] - log_variances[0]) / len(grid))
    score = family_score(pd.DataFrame({"x": x, "y": y}), "y", "x", "bnrc", grid=grid)
    assert score == pytest.approx(integral - 2, abs=1e-5)


@pytest.mark.parametrize("rows", [50, 3000])
def test_bnrc_ignores_offset_and_unit(rows):
    frame = survey_table(rows)[list("WXYZ")]
    moved = frame * [1e-150, 1e150, -3, 1] + [0, 0, 1e5, -1e4]
    expected = local_score(frame, "Z", "WXY", "bnrc")
    assert family_score(moved, "Z", "WXY", "bnrc") == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "score", "optimum"),
    [
        ("gaussian_test", "bge", -53258.941618141),
        ("sachs_continuous", "bge", -503496.715160337),
        ("wine_continuous", "bge", -3590.903859085),
        ("breast_cancer18", "bge", 1325.149576125),
        ("paper10", "bnrc", -276.958920231),
    ],
)
def test_known_optima(shared_data, name, score, optimum):
    assert learn(shared_data / f"{name}.csv", score).score == pytest.approx(optimum, abs=1e-5)


def test_a_mixed_optimum_is_no_worse_than_hill_climbing_in_r(shared_data):
    path = shared_data / "clgaussian_test.csv"
    climbed = [tuple(edge) for edge in ["AD", "HD", "BF", "CF", "BE", "DE", "AG", "DG", "EG", "FG"]]
    assert learn(path).score >= score_network(path, climbed) - 1e-6


@pytest.mark.parametrize("score", ["bdeu", "k2", "qnml", "fnml"])
def test_discrete_scores_stay_exact_on_many_rows(score):
    frame = survey_table(20000)[list("ABCD")]
    for parents in ("", "A", "ABC"):
        expected = local_score(frame, "D", parents, score)
        assert family_score(frame, "D", parents, score) == pytest.approx(expected, abs=1e-7)
