import pandas as pd
import pytest

pytest.importorskip("pgmpy")


def test_samples_are_seeded_shuffled_and_ready_for_the_benchmark(script, tmp_path):
    tables = []
    for folder, seed in (("first", "1"), ("again", "1"), ("other", "2")):
        script("fresh").main([str(tmp_path / folder), "--networks", "alarm", "--rows", "50", "--seed", seed])
        (case,) = script("peers").read_cases(tmp_path / folder / "reference.csv", tmp_path / folder / "data")
        tables.append(pd.read_csv(case.path))
        assert (case.rows, case.variables) == tables[-1].shape == (50, 37)
        assert (case.kind, case.score, case.optimum) == ("discrete", "bic", None)
    first, again, other = tables
    assert first.equals(again)
    assert list(first.columns) != list(other.columns)
    assert not first.equals(other[first.columns])


def test_a_folder_in_use_is_left_alone(script, tmp_path):
    (tmp_path / "reference.csv").write_text("mine")
    with pytest.raises(SystemExit, match="2"):
        script("fresh").main([str(tmp_path)])
    assert (tmp_path / "reference.csv").read_text() == "mine"
