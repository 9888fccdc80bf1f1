import networkx as nx
import numpy as np
import pytest

from paraos_dask.data.simulation import LINKS, simulate


def test_the_network_has_mean_degree_four_and_no_cycle():
    simulation = simulate(23, 50, seed=1)
    graph = nx.DiGraph(simulation.edges)
    assert graph.number_of_edges() == 46 and nx.is_directed_acyclic_graph(graph)
    assert len(set(simulation.links.values())) == 8
    assert {parent < child for parent, child in simulation.edges} == {True, False}
    assert [len(simulate(variables, 10).edges) for variables in (1, 2, 4)] == [0, 1, 6]


def test_the_seed_decides_everything():
    assert simulate(8, 30, seed=1).data.equals(simulate(8, 30, seed=1).data)
    assert simulate(8, 30, seed=1).edges == simulate(8, 300, seed=1).edges != simulate(8, 30, seed=2).edges


def test_a_child_is_the_sum_of_its_links_plus_a_fifth_in_noise():
    simulation = simulate(10, 5000, seed=3)
    data = simulation.data
    assert np.allclose(data.mean(), 0) and np.allclose(data.std(ddof=0), 1)
    for child in {child for _, child in simulation.edges}:
        signal = sum(
            LINKS[link](data[edge[0]]) for edge, link in simulation.links.items() if edge[1] == child
        )
        assert np.sqrt(data[child].corr(signal) ** -2 - 1) == pytest.approx(0.2, abs=0.01)


def test_the_discrete_table_holds_tertiles():
    simulation = simulate(5, 50)
    for name, column in simulation.data.items():
        assert simulation.discrete[name][column.argsort()].tolist() == [0] * 17 + [1] * 17 + [2] * 16


@pytest.mark.parametrize(
    "options", [{"variables": 0}, {"rows": 2}, {"rows": 10**12}, {"seed": -1}, {"degree": -1}, {"noise": 0}]
)
def test_bad_arguments(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        simulate(**{"variables": 5, "rows": 50} | options)
