"""The known optima of the benchmark tables. The slow ones run only where CI=true."""

import csv
import os

import pytest

from paraos_dask import learn

from .conftest import SHARED_DATA

LISTING = SHARED_DATA.parent / "reference.csv"
ROWS = list(csv.DictReader(LISTING.read_text().splitlines())) if LISTING.exists() else []
SLOW = {"autos-bdeu", "breast_cancer26-bic", "paper27_discrete-bdeu", "spectf-bic"}
PATIENCE = 900


def case(row):
    name = "-".join(filter(None, (row["data"], row["score"], row["max_parents"])))
    waits = name in SLOW and os.environ.get("CI") != "true"
    return pytest.param(row, id=name, marks=pytest.mark.skipif(waits, reason="slow: runs where CI=true"))


@pytest.mark.parametrize("row", [case(row) for row in ROWS if row["optimum"]])
def test_the_known_optimum(row, shared_data):
    options = {row["type"]: "all", "max_parents": int(row["max_parents"]) if row["max_parents"] else None}
    network = learn(shared_data / f"{row['data']}.csv", row["score"], time_limit=PATIENCE, **options)
    digits = len(row["optimum"].partition(".")[2])
    assert network.optimal
    assert network.score == pytest.approx(float(row["optimum"]), abs=max(10.0**-digits, 1e-5))
