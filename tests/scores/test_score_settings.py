import math

import pytest

from paraos_dask.data.problem import Scoring
from paraos_dask.scores.registry import checked


def test_aliases_and_case_lead_to_the_main_name():
    assert checked(Scoring("BDe", ess=10)) == Scoring("bdeu", 10.0)
    assert checked(Scoring("bnrc", grid="1,16")).grid == (1.0, 16.0)


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        (Scoring("mdl"), "Unknown score 'mdl'"),
        (Scoring("jkl"), "Unknown score 'jkl'"),
        (Scoring("bdeu", ess=0), "ess must be a positive"),
        (Scoring("bdeu", ess=math.nan), "ess must be a positive"),
        (Scoring("bic", ess=2), "ess applies to the bdeu score only"),
        (Scoring(len, splines=10), "splines applies to the bnrc score only"),
        (Scoring("bnrc", splines=3), "from 4 to 50"),
        (Scoring("bnrc", splines=7.5), "from 4 to 50"),
        (Scoring("bnrc", splines=math.inf), "must be numbers"),
        (Scoring("bnrc", grid=4), "list of numbers"),
        (Scoring("bnrc", grid=()), "grid must hold"),
        (Scoring("bnrc", grid=(1, 1e9)), "grid must hold"),
        (Scoring("bnrc", grid=range(1, 100)), "grid must hold"),
    ],
)
def test_settings_that_cannot_apply_are_refused(scoring, message):
    with pytest.raises(ValueError, match=message):
        checked(scoring)
