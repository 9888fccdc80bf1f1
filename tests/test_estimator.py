import numpy as np
import pandas as pd
import pytest
from pgmpy.base import DAG, PDAG
from pgmpy.causal_discovery import ExpertKnowledge, HillClimbSearch
from pgmpy.structure_score import BDeu, BDs, BICGauss
from sklearn.base import clone

from paraos_dask.estimator import ExactSearch


@pytest.fixture(scope="module")
def frame():
    """a → c ← b and c → d, with z alone."""
    a, b, c, d, z = np.random.default_rng(0).normal(size=(5, 400))
    return pd.DataFrame({"a": a, "b": b, "c": a + b + c, "d": a + b + c + d, "z": z})


def test_it_drops_in_for_hill_climbing(frame):
    arguments = {"scoring_method": "bic-g", "return_type": "dag", "show_progress": False}
    exact, climbed = clone(ExactSearch(**arguments)).fit(frame), HillClimbSearch(**arguments).fit(frame)
    assert set(climbed.get_params(deep=False)) <= set(exact.get_params())
    assert set(vars(climbed)) <= set(vars(exact))
    assert isinstance(exact.causal_graph_, DAG)
    assert set(exact.causal_graph_.edges) == {("a", "c"), ("b", "c"), ("c", "d")}
    assert exact.network_.score == pytest.approx(BICGauss(frame).score(exact.causal_graph_))
    assert exact.network_.score >= BICGauss(frame).score(climbed.causal_graph_) - 1e-6
    assert exact.score(true_graph=exact.causal_graph_.copy()) == 0
    assert 0 <= exact.score(frame) <= 1


def test_the_default_is_the_equivalence_class_with_the_tables_own_labels(frame):
    search = ExactSearch().fit(frame[["c", "d", "z"]].set_axis([7, 8, 9], axis=1))
    assert isinstance(search.causal_graph_, PDAG)
    assert search.causal_graph_.has_undirected_edge(7, 8)
    assert search.adjacency_matrix_.loc[[7, 8, 9], [7, 8, 9]].to_numpy().tolist() == [
        [0, 1, 0],
        [1, 0, 0],
        [0] * 3,
    ]
    assert ExactSearch().fit(frame.to_numpy()).variables_ == ["x0", "x1", "x2", "x3", "x4"]


def test_bdeu_has_pgmpys_sample_size(frame):
    signs = (frame > 0).astype(str).astype(object)
    for method, reference in [("bdeu", BDeu(signs)), (BDeu(signs, 3), BDeu(signs, 3))]:
        search = ExactSearch(method, return_type="dag").fit(signs)
        assert search.network_.score == pytest.approx(reference.score(search.causal_graph_))
    with pytest.raises(ValueError, match="BDs is not among"):
        ExactSearch(BDs(signs)).fit(signs)


def test_expert_knowledge_is_honoured(frame):
    knowledge = ExpertKnowledge([("a", "c")], [("z", "a")], temporal_order=[["d"], ["a", "b", "c", "z"]])
    network = ExactSearch(expert_knowledge=knowledge, max_indegree=1).fit(frame).network_
    assert (network.parents["a"], network.parents["d"], network.parents["c"]) == (("z",), (), ("d",))
    narrow = ExactSearch(expert_knowledge=ExpertKnowledge(search_space=[("d", "c")])).fit(frame)
    assert list(narrow.causal_graph_.edges) == [("d", "c")]


def test_nothing_is_ignored_silently(frame):
    with pytest.warns(UserWarning, match="no use for tabu_length"):
        ExactSearch(tabu_length=10).fit(frame)
    with pytest.raises(ValueError, match="one place"):
        ExactSearch(max_indegree=1, options={"max_parents": 2}).fit(frame)
    with pytest.raises(ValueError, match="return_type"):
        ExactSearch(return_type="tree").fit(frame)
