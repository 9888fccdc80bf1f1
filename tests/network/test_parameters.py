import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import BSpline

from paraos_dask.scores.splines import features

from .building import build, coins, noise

LETTERS = pd.DataFrame({"A": list("aaaaaabbbccc"), "B": list("xxxyyyxxxyyy"), "C": list("uuvvwwuuwvvw")})
INTO_C = [("A", "C"), ("B", "C")]


@pytest.mark.parametrize(("score", "prior"), [("bic", 0), ("k2", 1), ("bdeu", 9 / 18)])
def test_probabilities_use_the_prior_of_the_score(score, prior):
    table = build(LETTERS, INTO_C, score, ess=9).parameters["C"]
    expected = (np.array([2, 1, 0]) + prior) / (3 + 3 * prior)
    assert list(table.given({"B": "x", "A": "a"}).values()) == pytest.approx(expected)
    assert table.to_frame().loc["a", "x"].tolist() == pytest.approx(expected)
    assert table.given({"A": "b", "B": "y"}) == dict.fromkeys("uvw", 1 / 3)
    assert (len(table.to_frame()), len(table.to_frame(unseen=True))) == (4, 6)
    with pytest.raises(ValueError, match="no level 'q'"):
        table.given({"A": "q", "B": "y"})
    with pytest.raises(ValueError, match="each parent"):
        table.given({"A": "a"})


def test_many_parents_need_no_dense_table(tmp_path):
    names = [f"v{at}" for at in range(64)]
    frame = coins(names, levels=list("pqrs"))
    network = build(frame, [(name, "v63") for name in names[:-1]])
    assert network.parameters["v63"].given(frame.iloc[0, :-1].to_dict())[frame.iloc[0, -1]] == 1
    network.save(tmp_path / "wide.json")
    with pytest.raises(ValueError, match="cells"):
        network.save(tmp_path / "wide.bif")


def test_regression_is_unmoved_by_offsets_and_units():
    frame = noise("abc", 50)
    design = np.column_stack([np.ones(50), frame.a, frame.b])
    beta, (squares,), *_ = np.linalg.lstsq(design, frame.c)
    model = build(frame.assign(a=frame.a + 1e8, b=frame.b * 1e-12), [("a", "c"), ("b", "c")]).parameters["c"]
    assert model.coefficients == pytest.approx({"a": beta[1], "b": beta[2] * 1e12})
    assert model.intercept == pytest.approx(beta[0] - 1e8 * beta[1])
    assert model.std == pytest.approx(np.sqrt(squares / 47))


def test_one_regression_for_each_configuration_without_the_rows_that_were_set():
    frame = pd.concat([coins("g"), noise("x", 60)], axis=1)
    frame["y"] = np.where(frame.g == "yes", 1 + 2 * frame.x, -3 * frame.x)
    frame.loc[:9, "y"] = 100.0
    model = build(frame, [("g", "y"), ("x", "y")], interventions={"y": range(10)}).parameters["y"]
    assert model.to_frame()[["(intercept)", "x"]].to_numpy() == pytest.approx(np.array([[0, -3], [1, 2]]))
    assert model.to_frame()["(rows)"].sum() == 50
    with pytest.raises(ValueError, match="each configuration"):
        _ = model.coefficients


def kernel(x):
    """BNRC's kernel, straight from its definition."""
    x = (x - x.mean()) / x.std()
    knots = x.min() + np.ptp(x) / 17 * np.arange(-3, 21)
    basis = BSpline.design_matrix(x, knots, 3, extrapolate=True).toarray()
    z = basis @ np.linalg.pinv(np.diff(np.eye(20), 2, axis=0))
    line = np.column_stack([np.ones(len(x)), x])
    z -= line @ np.linalg.lstsq(line, z)[0]
    return np.outer(x, x) + z @ z.T * len(x) / (z**2).sum()


def test_spline_features():
    x = noise("x").x.to_numpy()
    assert features(1e6 + 1e-3 * x, 20) @ features(x, 20).T == pytest.approx(kernel(x), abs=1e-4)
    two_values = features(np.array([3.0, 7, 7, 3]), 20)
    assert two_values[:, 0] == pytest.approx([-1, 1, 1, -1])
    assert not two_values[:, 1:].any()
    assert not features(np.ones(5), 20).any()


@pytest.mark.parametrize("intervened", [0, 8])
def test_curves_are_the_posterior_mean_averaged_over_the_grid(intervened):
    frame = noise("aby", 40)
    frame["y"] = 50 + 10 * (frame.a**2 + np.sin(2 * frame.b) + 0.5 * frame.y)
    knowledge = {"interventions": {"y": range(intervened)}} if intervened else {}
    model = build(frame, [("a", "y"), ("b", "y")], "bnrc", **knowledge).parameters["y"]

    seen = frame[intervened:]
    y, kernels = (seen.y - seen.y.mean()).to_numpy(), [kernel(seen[name].to_numpy()) for name in "ab"]
    fits, evidence = [], []
    for g in 4.0 ** np.arange(-2, 6):
        covariance = np.eye(len(y)) + g * sum(kernels)
        solved = np.linalg.solve(covariance, y)
        fits.append([g * one @ solved for one in kernels])
        evidence.append(-np.linalg.slogdet(covariance)[1] / 2 - (len(y) - 1) / 2 * np.log(y @ solved))
    expected = np.average(fits, axis=0, weights=np.exp(evidence - np.max(evidence)))
    assert model.curves["a"](seen.a) == pytest.approx(expected[0], abs=1e-6)
    assert model.predict(seen) == pytest.approx(seen.y.mean() + expected.sum(axis=0))


def test_local_scores_alone_give_no_parameters():
    with pytest.raises(ValueError, match="file of local scores"):
        _ = build(noise("ab", 0), [("a", "b")], "jkl").parameters
