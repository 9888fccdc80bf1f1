import itertools
import math

import numpy as np
import pytest

from paraos_dask import learn, score_network
from paraos_dask.api import save_local_scores
from paraos_dask.data.jkl import read_jkl, write_jkl
from paraos_dask.options import request
from paraos_dask.scores.families import LocalScores

from .building import walk_all
from .tables import survey_table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scores.jkl"


def test_lines_may_be_unsorted_and_name_later_variables(path):
    path.write_bytes(
        "3\r\nb 2\r\n-9 0\r\n-4.5 2 変 a\r\n\r\na 1\r\n-1 0\r\n変 2\r\n-1e0\t1 b\r\n-2 0".encode()
    )
    network = learn(path)
    assert network.parents == {"b": ("a", "変"), "a": (), "変": ()}
    assert network.score == -7.5 == score_network(path, network.edges)


def test_what_is_written_reads_back_exactly(path):
    names = [f"v{i}" for i in range(64)]
    write_jkl(path, names, [[(-0.1 - 0.2, []), (1 / 3, [(v + 1) % 64, (v + 9) % 64])] for v in range(64)])
    table, given = read_jkl(path)
    assert (table.names, table.rows) == (tuple(names), 0)
    assert given[62].masks.view(np.uint64).tolist() == [0, 1 << 63 | 1 << 7]
    assert given[62].scores.tolist() == [-0.1 - 0.2, 1 / 3]


@pytest.mark.parametrize("options", [{}, {"required": [("D", "A")]}, {"edge_prior": -3}])
def test_saved_scores_give_the_same_optimum(path, options):
    save_local_scores(survey_table(), path, **options)
    again = path.with_name("again.jkl")
    save_local_scores(path, again)
    assert learn(path).score == pytest.approx(learn(survey_table(), **options).score, abs=1e-6)
    assert [set(own.masks) for own in read_jkl(again)[1]] == [set(own.masks) for own in read_jkl(path)[1]]


@pytest.mark.parametrize("seed", range(40))
def test_any_lists_under_any_constraints_agree_with_brute_force(path, seed):
    random, names = np.random.default_rng(seed), "abcde"
    lists = []
    for child in range(5):
        sets = [s for size in range(5) for s in itertools.combinations(range(5), size) if child not in s]
        chosen = [s for s in sets if random.random() < (0.4 if s else 0.7)] or [()]
        lists.append([(random.normal(len(s), 2), s) for s in chosen])
    write_jkl(path, names, lists)
    prior, limit = random.normal(size=(5, 5)), int(random.integers(2, 5))
    required, forbidden = [(0, 1)] * (seed % 2), [(2, 3)]

    def best(child, before):
        usable = (
            score + prior[list(s), child].sum()
            for score, s in lists[child]
            if set(s) <= set(before) and len(s) <= limit
            if all(u in s for u, v in required if v == child) and all((u, child) not in forbidden for u in s)
        )
        return max(usable, default=-math.inf)

    optimum = max(
        sum(best(v, order[:i]) for i, v in enumerate(order)) for order in itertools.permutations(range(5))
    )
    options = {
        "required": [(names[u], names[v]) for u, v in required],
        "forbidden": [(names[u], names[v]) for u, v in forbidden],
        "edge_prior": {(names[u], names[v]): prior[u, v] for u, v in itertools.permutations(range(5), 2)},
        "max_parents": limit,
        "block_bits": seed % 5,
    }
    if optimum == -math.inf:
        with pytest.raises(ValueError, match="makes a cycle|meets the constraints"):
            learn(path, **options)
    else:
        assert learn(path, **options).score == pytest.approx(optimum, abs=1e-7)


def test_lists_that_allow_only_cycles_are_refused(path):
    path.write_text("2\na 1\n-1 1 b\nb 1\n-1 1 a\n")
    with pytest.raises(ValueError, match="makes a cycle"):
        learn(path)
    with pytest.raises(ValueError, match="listed for 'a' meets the constraints"):
        learn(path, max_parents=0)


def test_the_walk_visits_only_the_way_to_listed_sets(path):
    wide = [(-9.0, []), (-2.0, range(1, 64, 2)), (-1.0, range(1, 64))]
    write_jkl(path, [f"v{i}" for i in range(64)], [wide, *[[(0.0, [])]] * 63])
    scores = LocalScores(request(path, {}).problem)
    found, scored = walk_all(scores, 0, scores.family(0), 2.0**40, 10)
    assert np.bitwise_count(found.masks).tolist() == [32, 63]
    assert scored <= 1 + 32 + 63
    assert learn(path).score == -1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "begin with the number"),
        ("a,b\n1,2", "begin with the number"),
        ("65\n", "65 variables"),
        ("2\na 1\n-1 0\n", "cut short"),
        ("1\na 2\n-1 0\n", "cut short"),
        ("1\na 0\n", "line 2 must be a variable's name"),
        ("1\na 1\n-1 0\n-2 0\n", "line 4 follows"),
        ("2\na 1\n-1 0\na 1\n-1 0\n", "line 4 begins 'a' a second time"),
        ("1\na 1\nnan 0\n", "line 3 must be a finite score"),
        ("1\na 1\n-1\n", "line 3 must be a finite score"),
        ("2\na 1\n-1 2 b\nb 1\n-1 0\n", "line 3 must be a finite score"),
        ("1\na 1\n-1 1 z\n", "line 3 names 'z'"),
        ("1\na 1\n-1 1 a\n", "its own parent"),
        ("2\na 1\n-1 2 b b\nb 1\n-1 0\n", "repeats a parent"),
        ("1\na 2\n-1 0\n-2 0\n", "line 4 gives a second score"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(path, text, message):
    path.write_text(text)
    with pytest.raises(ValueError, match=message):
        read_jkl(path)


def test_a_missing_file_is_refused(path):
    with pytest.raises(ValueError, match="cannot be read"):
        learn(path)


def test_a_name_with_a_space_is_refused_and_nothing_is_written(path):
    with pytest.raises(ValueError, match="white space: 'blood group'"):
        save_local_scores(survey_table(30).rename(columns={"A": "blood group"}), path)
    assert list(path.parent.iterdir()) == []
