import re

import numpy as np
import pandas as pd
import pytest

from paraos_dask.data.example import EXAMPLE_PATH, example
from paraos_dask.data.reading import Reading

from .tables import decoded, expected, read, sample

FRAME = sample()


def continuous(table):
    return [name for name, levels in zip(table.names, table.levels, strict=True) if levels is None]


def refused(message, data, kind="mixed", **options):
    with pytest.raises(ValueError, match=re.escape(message)):
        read(data, kind, **options)


def test_the_example():
    table = read(EXAMPLE_PATH)
    assert (table.rows, len(continuous(table)), table.levels[-1]) == (178, 13, ("A", "B", "C"))
    assert decoded(table) == decoded(read(example()))


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_nullable_and_arrow_types(backend):
    frame = FRAME.assign(flag=FRAME.stage > 1)
    converted = frame.convert_dtypes(dtype_backend=backend)
    assert decoded(read(converted)) == expected(frame)
    for at in range(5):
        converted.iloc[at, at] = pd.NA
    assert decoded(read(converted, missing="drop")) == expected(frame[5:])


def test_encoded_columns_are_our_own():
    values = np.random.default_rng(0).normal(size=(30, 2))
    table = read(values)
    assert table.names == ("0", "1")
    assert table.columns[0].flags.c_contiguous and not np.shares_memory(table.columns[0], values)
    assert [column.dtype for column in read(FRAME).columns] == ["float64", "uint16", "uint16", "float64"]


def test_levels_have_one_order():
    frame = pd.DataFrame(
        {
            "number": [10, 9, -1, 9],
            "text": ["10", "9", "-1", "9"],
            "word": ["b", "a", "c", "a"],
            "declared": pd.Categorical(["lo", "hi", "lo", "NA"], categories=["lo", "mid", "hi", "NA"]),
        }
    )
    levels = (("-1", "9", "10"), ("-1", "9", "10"), ("a", "b", "c"), ("lo", "mid", "hi", "NA"))
    assert read(frame, "discrete").levels == read(frame[::-1], "discrete").levels == levels
    assert decoded(read(frame, "discrete")) == expected(frame)


def test_huge_codes_stay_apart():
    codes = [2**60, 2**60 + 1] * 3
    table = read(pd.DataFrame({"number": codes, "text": map(str, codes)}), "discrete")
    assert table.levels == ((str(2**60), str(2**60 + 1)),) * 2


def test_whole_numbers_are_inferred_and_can_be_overridden():
    frame = FRAME.assign(age=np.arange(60) % 25 + 20)
    table = read(frame)
    assert continuous(table) == ["mass", "price", "age"]
    assert "'stage' as levels" in table.notes[0] and "'age' as continuous" in table.notes[1]
    assert continuous(read(frame, discrete="age", continuous=["stage"])) == ["mass", "stage", "price"]
    assert continuous(read(frame, discrete="all", continuous="mass")) == ["mass"]
    assert continuous(read(frame[["stage", "age"]])) == ["age"]
    assert continuous(read(frame[["stage", "age"]] - [0, 20])) == []
    assert continuous(read({"x": range(1, 9), "y": [2, 1, 4, 3, 7, 5, 8, 6]})) == ["x", "y"]


def test_a_discrete_score_refuses_what_is_not_categories():
    refused("'mass' holds continuous values", FRAME, "discrete")
    codes = FRAME[["cover", "stage"]]
    for kind in ("discrete", "mixed"):
        refused("drop=['id']", codes.assign(id=range(60)), kind)
        refused("drop=['id']", codes.assign(id=[f"p{row}" for row in range(60)]), kind)
    refused("continuous= covers 'stage'", codes, "discrete", continuous="stage")
    assert len(read(codes.assign(id=range(60)), "discrete", discrete="id").levels[2]) == 60


def test_a_continuous_score_refuses_what_is_not_numbers():
    assert continuous(read(FRAME, "continuous", drop="cover")) == ["mass", "stage", "price"]
    refused("'cover' must hold numbers", FRAME, "continuous")
    refused("continuous columns only", FRAME, "continuous", discrete="cover")
    refused("continuous columns only", FRAME, "continuous", drop="cover", bins=3)
    categorical = FRAME.astype({"stage": "category"})
    refused("'stage' is a categorical", categorical, "continuous", drop="cover")
    table = read(categorical, "continuous", drop="cover", continuous="stage")
    assert decoded(table)["stage"] == FRAME.stage.tolist()


def test_numbers_with_units_are_not_levels():
    refused("'0%' on row 0", {"share": [f"{row % 30}%" for row in range(300)]})


@pytest.mark.parametrize("value", [3, 2.5, "same"])
@pytest.mark.parametrize(
    ("kind", "others"), [("discrete", ["cover", "stage"]), ("continuous", ["mass", "price"])]
)
def test_a_constant_column_stays_and_changes_nothing(value, kind, others):
    frame = FRAME[others].assign(still=value)
    for accepted in (kind, "mixed"):
        table = read(frame, accepted)
        assert table.notes[-1] == "Constant, and so without edges: 'still'."
        assert table.levels[:2] == read(FRAME[others], accepted).levels


def test_missing_values():
    frame = pd.DataFrame({"a": ["x", None, "y", "z"], "b": [1, 2, 1, np.nan]}, index=list("pqrs"))
    refused("'a' has a missing value on row q, and 2 of 4 rows", frame)
    dropped = read(frame, missing="drop")
    assert dropped.levels == (("x", "y"), ("1",))
    assert dropped.notes[0] == "Dropped 2 of 4 rows for missing values in 'a', 'b'."
    assert decoded(read(frame, missing="level")) == {
        "a": ["x", "(missing)", "y", "z"],
        "b": ["1", "2", "1", "(missing)"],
    }
    declared = frame.astype({"a": "category"})
    assert read(declared, missing="drop").levels[0] == ("x", "y", "z")
    assert decoded(read(declared, missing="level")) == decoded(read(frame, missing="level"))
    refused("cannot be a level", {"a": [1.5, np.nan, 2.5, 0.1]}, missing="level")
    refused("none would be left", {"a": [1, np.nan], "b": [np.nan, 1]}, missing="drop")


@pytest.mark.parametrize("marker", ["NA", "?"])
def test_a_marker_among_words_is_ambiguous(read_text, marker):
    text = "region,n\n" + f"EU,1\n{marker},2\nAS,1\n" * 20
    with pytest.raises(
        ValueError, match=re.escape(f"line 3), which may be a level or a missing value. Pass na=['{marker}']")
    ):
        read_text(text, missing="drop")
    assert marker in read_text(text, na="").levels[0]
    assert read_text(text, na=marker, missing="drop").levels[0] == ("AS", "EU")


def test_a_number_can_mean_missing(read_text):
    frame = FRAME.copy()
    frame.loc[[3, 50], "mass"] = -999
    frame.loc[7, "stage"] = -999
    for table in (read(frame, na=-999, missing="drop"), read_text(frame.to_csv(), na="-999", missing="drop")):
        assert decoded(table) == expected(FRAME.drop([3, 7, 50]))


@pytest.mark.parametrize("pair", [("AA", "Aa"), ("O'Hare", "O’Hare"), ("AB", "ＡＢ"), ("no", "no.")])
def test_levels_that_look_alike_are_ambiguous(pair):
    data = {"g": [*pair, "other"] * 3}
    refused("case='keep'", data)
    assert read(data, case="keep").levels == (tuple(sorted([*pair, "other"])),)
    folded = read(data, case="fold")
    assert folded.levels == ((pair[0], "other"),)
    assert "Merged" in folded.notes[0]


def test_quantiles():
    table = read(FRAME, "discrete", bins=3)
    assert np.bincount(table.columns[0]).tolist() == [20, 20, 20]
    assert table.levels[2] == ("1", "2", "3")
    assert continuous(read(FRAME, bins={"price": 4})) == ["mass"]
    refused("'mass' holds continuous values", FRAME, "discrete", bins={"price": 4})
    data = {"x": [0.5, 1.5, 2.5, 3.5, np.nan]}
    assert read(data, bins=2, missing="level").levels == (("[0.5, 1.5]", "(1.5, 3.5]", "(missing)"),)


@pytest.mark.parametrize("values", [[0.5] * 9 + [1.5], [0.5] + [1.5] * 9])
def test_ties_never_leave_a_bin_empty(values):
    table = read({"x": values}, bins=3)
    assert sorted(np.bincount(table.columns[0])) == [1, 9]
    assert "2 bins, not 3" in table.notes[-1]


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (1e12, 1), (0, 1e-200), (0, 1e200)])
def test_collinearity_whatever_the_offset_and_unit(offset, unit):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9000, 4)), columns=list("abcd"))
    assert read(frame.assign(e=frame.a + 0.01 * frame.b**2) * unit + offset, "continuous").rows == 9000
    refused("'e' is collinear with 'b':", frame.assign(e=3 - 2 * frame.b) * unit + offset, "continuous")
    refused(
        "'e' is collinear with 'a', 'c':", frame.assign(e=frame.a - frame.c) * unit + offset, "continuous"
    )


def test_with_more_variables_than_rows_only_duplicates_count():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 20)))
    assert len(read(frame).names) == 20
    refused("'copy' is collinear with '5':", frame.assign(copy=frame[5] * 7))


def test_choosing_columns():
    frame = FRAME.assign(lists=[[1]] * 60)
    assert read(frame, columns=["price", "mass"]).names == ("price", "mass")
    assert read(frame, drop=["lists", "mass"]).names == ("cover", "stage", "price")
    refused("'lists' holds lists", frame)
    for option in ("columns", "drop", "discrete", "continuous"):
        refused(
            f"{option} names 'Mass', which is not a variable. Did you mean 'mass'?", FRAME, **{option: "Mass"}
        )
    refused("cannot be in discrete and also", FRAME, discrete="stage", continuous="stage")
    refused("sheet= does not apply", FRAME, sheet="Data")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (FRAME[:0], "empty"),
        (pd.DataFrame(), "empty"),
        (np.zeros((5, 65)), "the limit is 64"),
        (np.zeros(5), "two dimensions"),
        (None, "not NoneType"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "repeated"),
        ({"z": [1j, 2j]}, "complex"),
        ({"x": pd.Categorical(range(70_000))}, "the limit is 65,535"),
    ],
)
def test_tables_that_are_refused(data, message):
    refused(message, data)


@pytest.mark.parametrize(
    "options",
    [
        {"missing": "mean"},
        {"bins": 1},
        {"bins": {"a": 2.5}},
        {"header": -1},
        {"separator": ";;"},
        {"encoding": "x"},
    ],
)
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Reading(**options)
