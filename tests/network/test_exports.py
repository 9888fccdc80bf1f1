import csv
import json
import sys
from urllib.parse import unquote

import networkx as nx
import pandas as pd
import pytest

from paraos_dask.network.files import check_output, write_atomically
from paraos_dask.network.stored import load

from .building import AWKWARD, awkward_network, build, coins, noise

EDGES = [("a", "b"), ("b", "c")]
LEVELS = ("(1.5, 2]", "None", "table", "a;b}", "是", "table2")
NETWORKS = {
    "discrete": lambda: awkward_network(LEVELS),
    "mixed": lambda: build(pd.concat([coins("a", 30), noise("bc")], axis=1), [*EDGES, ("a", "c")]),
    "curves": lambda: build(noise("abc"), EDGES, "bnrc", interventions={"c": [0]}),
    "stopped": lambda: build(
        noise("abc"), EDGES, outcome={"optimal": False, "bound": 1.0, "advice": "Wait."}
    ),
}


@pytest.mark.parametrize("kind", NETWORKS)
def test_json_loads_back_whole(kind, tmp_path):
    network = NETWORKS[kind]()
    network.save(tmp_path / "n.json")
    json.loads((tmp_path / "n.json").read_bytes(), parse_constant=pytest.fail)
    loaded = load(tmp_path / "n.json")
    for name in ("parents", "strengths", "parameters", "cpdag", "background", "settings", "level_reports"):
        assert getattr(loaded, name) == getattr(network, name)
    assert (str(loaded), loaded.as_dict(), loaded.problem) == (str(network), network.as_dict(), None)
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "n.json").read_bytes()


def test_json_of_local_scores_has_no_parameters(tmp_path):
    build(noise("abc", 0), EDGES, "jkl").save(tmp_path / "n.json")
    assert load(tmp_path / "n.json").edges == EDGES
    with pytest.raises(ValueError, match="needs the data"):
        _ = load(tmp_path / "n.json").parameters


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "learned network"),
        ({"edges": [["a", "b"]]}, "damaged"),
        ({"edges": [["a", "b"], ["b", "a"]]}, "cycle"),
        ({"levels": 3}, "damaged"),
        ({"score": 0}, "damaged"),
    ],
)
def test_load_refuses_altered_files(change, message, tmp_path):
    path = tmp_path / "n.json"
    build(noise("abc"), EDGES).save(path)
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(ValueError, match=message):
        load(path)


def test_load_refuses_what_is_not_json(tmp_path):
    with pytest.raises(ValueError, match="Cannot read"):
        load(tmp_path / "n.json")
    (tmp_path / "n.json").write_text('{"format": ')
    with pytest.raises(ValueError, match="not valid JSON"):
        load(tmp_path / "n.json")


def test_networkx_reads_graphml(tmp_path):
    network = awkward_network()
    network.save(tmp_path / "n.graphml")
    graph = nx.read_graphml(tmp_path / "n.graphml")
    assert (list(graph), set(graph.edges)) == (AWKWARD, set(network.edges))
    assert graph.edges["0", "IL-6"] == {"directed": False, "strength": 0.5}
    assert graph.edges["IL-6", "a:b"]["removable"] is False
    with pytest.warns(UserWarning, match="GraphML cannot hold"):
        build(noise(["bell\x07", "%07"]), []).save(tmp_path / "n.graphml")
    assert list(map(unquote, nx.read_graphml(tmp_path / "n.graphml"))) == ["bell\x07", "%07"]


@pytest.mark.parametrize(("name", "delimiter"), [("n.csv", ","), ("n.TSV", "\t")])
def test_edge_list_keeps_isolated_variables_and_runs_no_formula(name, delimiter, tmp_path):
    network = awkward_network()
    network.save(tmp_path / name)
    with (tmp_path / name).open(encoding="utf-8", newline="") as file:
        pairs = [(row["from"], row["to"]) for row in csv.DictReader(file, delimiter=delimiter)]
    expected = [tuple("'=1+1" if end == "=1+1" else end for end in edge) for edge in network.edges]
    assert pairs == [*expected, ("alone", "")]


def test_dot_quotes_names(tmp_path):
    build(noise(['"x"', "end\\", "&lt;"]), [('"x"', "end\\")]).save(tmp_path / "n.dot")
    lines = [line.strip() for line in (tmp_path / "n.dot").read_text().splitlines()]
    assert r'"\"x\"" -> "end\\" [dir=none];' in lines
    assert '"&lt;" [label="&amp;lt;"];' in lines


def test_model_string_lists_parents_first():
    assert build(noise("CAB"), [("A", "C"), ("B", "C")]).model_string() == "[A][B][C|A:B]"


def test_pgmpy_answers_a_query():
    from pgmpy.inference import VariableElimination

    frame = coins(["a", "b", "変数", "alone"], 200, levels=LEVELS[:3])
    model = build(frame, [("a", "変数"), ("b", "変数")]).to_pgmpy()
    assert model.check_model()
    assert set(model) == set(frame)
    answer = VariableElimination(model).query(["変数"], {"a": "None", "b": "table"}, show_progress=False)
    seen = frame[(frame.a == "None") & (frame.b == "table")]["変数"].value_counts(normalize=True)
    assert dict(zip(answer.state_names["変数"], answer.values, strict=True)) == pytest.approx(seen.to_dict())


def test_pgmpy_gaussian_model_has_the_means_of_the_data():
    frame = noise("abcz") + 3
    model = build(frame, EDGES).to_pgmpy()
    assert model.check_model()
    means, _ = model.to_joint_gaussian()
    assert sorted(means) == pytest.approx(sorted(frame.mean()))
    with pytest.raises(ValueError, match="mixed"):
        NETWORKS["mixed"]().to_pgmpy()


def test_pgmpy_reads_bif(tmp_path):
    from pgmpy.readwrite import BIFReader

    network = awkward_network(LEVELS)
    with pytest.warns(UserWarning, match="BIF cannot hold"):
        network.save(tmp_path / "n.bif")
    model = BIFReader(string=(tmp_path / "n.bif").read_text("utf-8"), include_properties=True).get_model()
    names = {word: unquote(properties.get("label", word)) for word, properties in model.nodes(data=True)}
    assert list(names.values()) == AWKWARD
    assert {(names[parent], names[child]) for parent, child in model.edges} == set(network.edges)
    for cpd in model.cpds:
        table = network.parameters[names[cpd.variable]]
        assert tuple(map(unquote, cpd.state_names[cpd.variable])) == table.levels
        assert pytest.approx(table.to_frame(unseen=True).to_numpy()) == cpd.get_values().T


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("n.xlsx", "End its name"),
        ("n", "End its name"),
        ("no/n.json", "no folder"),
        ("d.json", "not a writable"),
    ]
    + [("n" * 300 + ".json", "too long")],
)
def test_bad_paths_are_refused(name, message, tmp_path):
    (tmp_path / "d.json").mkdir()
    with pytest.raises(ValueError, match=message):
        check_output(tmp_path / name)
    check_output(tmp_path / "fine.json")
    assert [path.name for path in tmp_path.iterdir()] == ["d.json"]


def test_bif_is_refused_for_continuous_data(tmp_path):
    network = build(noise("abc"), EDGES)
    with pytest.raises(ValueError, match="discrete data only"):
        check_output(tmp_path / "n.bif", table=network.problem.table)
    with pytest.raises(ValueError, match="discrete data only"):
        network.save(tmp_path / "n.bif")


def test_a_missing_extra_gives_the_line_that_installs_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for module in [name for name in sys.modules if name.startswith("paraos_dask.network.pictures")]:
        monkeypatch.delitem(sys.modules, module)
    with pytest.raises(ValueError, match=r'pip install "\.\[plot\]"'):
        check_output(tmp_path / "n.png")
    assert build(noise("abc"), EDGES)._repr_svg_() is None


def test_a_failed_write_leaves_the_old_file(monkeypatch, tmp_path):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "n.txt").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(ValueError, match="No space"):
        write_atomically(tmp_path / "n.txt", b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_saving_keeps_links_and_permissions(tmp_path):
    (tmp_path / "n.txt").touch(0o600)
    (tmp_path / "link.txt").symlink_to("n.txt")
    build(noise("a"), []).save(tmp_path / "link.txt")
    assert (tmp_path / "n.txt").read_text() == "[a]\n"
    assert (tmp_path / "n.txt").stat().st_mode & 0o777 == 0o600
