import gzip
import io
import re
import sys

import numpy as np
import pandas as pd
import pytest

from .tables import decoded, expected, read, sample

FRAME = sample()
CLEAN = FRAME.to_csv(index=False)
LINES = CLEAN.splitlines()


def with_line(number, text):
    """The clean file with `text` inserted as line `number`."""
    return "\n".join([*LINES[: number - 1], text, *LINES[number - 1 :]]) + "\n"


ORDINARY = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "bars": FRAME.to_csv(index=False, sep="|"),
    "white space": FRAME.to_csv(index=False, sep=" "),
    "semicolons": FRAME.to_csv(index=False, sep=";"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "sep line": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "title": "Survey of 2024\n\n" + CLEAN,
    "padded title": "Survey,,,\nExported,today,,\n,,,\n" + CLEAN,
    "empty rows": with_line(45, "\n   \n,,,") + ",,,\n\n",
    "stray spaces": FRAME.to_csv(index=False, sep=";").replace(";", " ; "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": LINES[0] + "\n" + "".join(f"{line},\n" for line in LINES[1:]),
    "write.csv": FRAME.set_axis([str(row + 1) for row in range(60)]).to_csv(quoting=2),
    "row numbers and an empty row": FRAME.to_csv() + ",,,,\n",
    "write.table": FRAME.to_csv(sep=" ", index_label=False, quoting=2),
    "write.table with decimal commas": FRAME.to_csv(sep=" ", decimal=",", index_label=False),
    "codes with points": FRAME.astype({"stage": float}).to_csv(index=False),
}


@pytest.mark.parametrize("form", ORDINARY)
def test_an_ordinary_file_gives_the_clean_result(read_text, form):
    assert decoded(read_text(ORDINARY[form])) == expected(FRAME)


REFUSED = {
    "short row": (with_line(50, "70.1,Full,2"), "Line 50 has 3 fields"),
    "long row": (with_line(50, "70,1,Full,2,900.5"), "Line 50 has 5 fields"),
    "stray quotes": (with_line(40, f'1.5,"Full,2,1.5\n{"1.5,Full,2,1.5"}\n1.5,Full",2,1.5'), "line 40"),
    "word among numbers": (with_line(50, "about 70,Full,2,900.5"), "'about 70' on line 50"),
    "word among codes": (with_line(50, "70.5,Full,two,900.5"), "'two' on line 50"),
    "thousands": (with_line(50, '70.5,Full,2,"1,900.5"'), "thousands=','"),
    "two decimal marks": (with_line(50, '"70,5",Full,2,900.5'), "decimal=','"),
    "gap": (with_line(50, "\n70.5,Full,,900.5"), "'stage' has a missing value on line 51"),
    "row of NA": (with_line(50, "NA,,NA,NA"), "missing value on line 50"),
    "spreadsheet error": (with_line(50, "#DIV/0!,Full,2,900.5"), "missing value on line 50"),
    "infinity": (with_line(50, "inf,Full,2,900.5"), "infinite value on line 50"),
    "second header": (with_line(50, LINES[0]), "repeated on line 50"),
    "units": (with_line(2, "kg,,class,EUR"), "(line 2) looks like units"),
    "totals": (CLEAN + "4200.5,Total,120,99000.5\n", "(line 62) is marked 'Total'"),
    "no header": (FRAME.to_csv(index=False, header=False), "header=0"),
    "no header over words": ("a,b\nb,b\na,a\n" * 20, "header=0"),
    "no rows": (LINES[0], "no rows"),
    "nothing": ("\n\n", "empty"),
    "repeated name": (CLEAN.replace("price", "mass"), "repeated: 'mass'"),
    "no name": (CLEAN.replace("mass", ""), "Column 1 has values but no name"),
    "empty column": (FRAME.assign(later="").to_csv(index=False), "drop=['later']"),
    "another encoding": (CLEAN.encode("cp1252"), "encoding="),
    "binary": (b"a\0,b\0\n" * 50, "not plain text"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_faulty_file_is_refused_with_its_cause(read_text, form):
    text, message = REFUSED[form]
    with pytest.raises(ValueError, match=re.escape(message)):
        read_text(text)


def test_options_settle_the_layout(read_text):
    assert decoded(read_text(CLEAN.encode("utf-16"), encoding="utf-16")) == expected(FRAME)
    assert decoded(read_text(FRAME.to_csv(index=False, sep=":"), separator=":")) == expected(FRAME)
    assert decoded(read_text("body,policy,x,y\n" + CLEAN, header=2)) == expected(FRAME)
    bare = read_text(FRAME.to_csv(index=False, header=False), header=0)
    assert decoded(bare) == expected(FRAME.set_axis(list("0123"), axis=1))


def test_three_digits_after_a_point_are_ambiguous_in_a_semicolon_file(read_text):
    text = "a;b\n" + "".join(f"{row + 1}.250;{row % 2}\n" for row in range(50))
    with pytest.raises(ValueError, match="thousands='.'.*decimal='.'"):
        read_text(text)
    assert decoded(read_text(text, thousands="."))["a"][:2] == [1250, 2250]
    assert decoded(read_text(text, decimal="."))["a"][:2] == [1.25, 2.25]


def test_a_thousands_mark_must_group_three_digits(read_text):
    text = "a\tb\n" + "".join(f"{row + 1},250.5\t{row % 2}\n" for row in range(50))
    assert decoded(read_text(text, thousands=","))["a"][0] == 1250.5
    with pytest.raises(ValueError, match="'1,25' on line 52"):
        read_text(text + "1,25\t0\n", thousands=",")


def test_labels_keep_their_spelling(read_text):
    table = read_text(
        "zip,flag,plate,icd\n" + "01234,true,1_1,250.1\n20001,false,11,250.10\n" * 30, discrete="icd"
    )
    assert table.levels == (("01234", "20001"), ("false", "true"), ("11", "1_1"), ("250.1", "250.10"))


def test_tiny_numbers_keep_their_digits(read_text):
    text = "x,y\n" + "".join(f"0.{'0' * 20}{row + 101},{row % 2}\n" for row in range(50))
    assert decoded(read_text(text))["x"][:2] == [1.01e-21, 1.02e-21]


def test_a_single_column_is_not_split_at_its_spaces(read_text):
    assert read_text("city\n" + "New York\nSan Jose\n" * 30).levels == (("New York", "San Jose"),)


def test_a_row_of_missing_numbers_still_counts_as_a_row(read_text):
    lines = FRAME[["mass", "price"]].to_csv(index=False).splitlines()
    table = read_text("\n".join([*lines[:41], "NA,NA", ",", *lines[41:]]), missing="drop")
    assert np.flatnonzero(~table.kept).tolist() == [40]
    assert table.rows == 60


def test_a_really_large_file(tmp_path):
    frame = sample(20_000)
    frame.to_csv(tmp_path / "large.csv", index=False)
    assert decoded(read(tmp_path / "large.csv")) == expected(frame)


def test_names_are_opaque(read_text):
    names = ["0", "IL-6", "a:b", '"x"', "<b>", "=1+1", "変数", "NA"]
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (50, 8)), columns=names)
    assert read_text(frame.to_csv(index=False)).names == tuple(names)


def test_gobnilp_files(read_text):
    rows = "0 1  2\n1\t0 0\n" * 30
    table = read_text("# a comment\nA B C\n2 2 3\n" + rows, name="t.dat")
    assert (table.rows, table.levels) == (60, (("0", "1"), ("0", "1"), ("0", "2")))
    assert read_text("A B\n2 2\n" + "yes no\nno yes\n" * 30, name="t.dat").rows == 60
    assert read_text("A B C\n1 1 1\n" + rows, name="t.dat").rows == 61
    assert read_text("A B\n" + "0.5 1.5\n2.5 0.1\n1.5 9.1\n" * 20, name="t.dat").levels == (None, None)
    with pytest.raises(ValueError, match="arities.*'C'"):
        read_text("A B C\n2 2 2\n" + rows, name="t.dat")


@pytest.mark.parametrize("label", ["", "gene"])
def test_an_expression_matrix(read_text, label):
    values = np.random.default_rng(0).normal(size=(100, 8)).round(3)
    matrix = pd.DataFrame(values, index=[f"g{row}" for row in range(100)]).add_prefix("s")
    text = matrix.to_csv(index_label=label)
    table = read_text(text, transpose=True, columns=["g70", "g3"])
    assert decoded(table) == {"g70": values[70].tolist(), "g3": values[3].tolist()}
    assert decoded(read(matrix, transpose=True, columns=["g70", "g3"])) == decoded(table)
    with pytest.raises(ValueError, match="100 variables.*columns="):
        read_text(text, transpose=True)


def test_compressed_and_open_files(read_text):
    assert decoded(read_text(gzip.compress(CLEAN.encode()), name="t.csv.gz")) == expected(FRAME)
    assert decoded(read(io.StringIO(CLEAN))) == expected(FRAME)
    assert decoded(read(io.BytesIO(CLEAN.encode()))) == expected(FRAME)


def test_excel(tmp_path):
    path = tmp_path / "book.XLSX"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["Collected in May"]}).to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    assert decoded(read(path)) == expected(FRAME)
    with pd.ExcelWriter(path, engine="openpyxl", mode="a") as book:
        FRAME[:30].to_excel(book, sheet_name="Pilot", index=False)
    assert read(path, sheet="Pilot").rows == 30
    with pytest.raises(ValueError, match="'Data', 'Pilot'.*sheet="):
        read(path)
    with pytest.raises(ValueError, match="no sheet 'Other'"):
        read(path, sheet="Other")


def test_parquet(tmp_path, monkeypatch):
    FRAME.to_parquet(tmp_path / "t.parquet")
    assert decoded(read(tmp_path / "t.parquet")) == expected(FRAME)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ValueError, match=r"pip install .*\[parquet\]"):
        read(tmp_path / "t.parquet")


def test_the_named_index_of_a_parquet_file(tmp_path):
    path = tmp_path / "t.parquet"
    for index in (["cover", "stage"], ["cover"], ["price"]):
        FRAME.set_index(index).to_parquet(path)
        assert decoded(read(path)) == expected(FRAME)
    FRAME.set_axis(pd.Index(np.arange(60) ** 2, name="id")).to_parquet(path)
    assert decoded(read(path)) == decoded(read(path, drop="id")) == expected(FRAME)
    assert "'id' for row names" in read(path).notes[0]
    assert read(path, columns=["id", "mass"]).names == ("id", "mass")


@pytest.mark.parametrize("dtype", ["float16", "float32", "Float32", "float32[pyarrow]", "float64"])
def test_na_is_compared_at_the_precision_of_its_column(tmp_path, dtype):
    frame = FRAME[["mass", "price"]].copy()
    frame.loc[7, "mass"] = -99.9
    frame = frame.astype(dtype)
    frame.to_parquet(tmp_path / "t.parquet")
    for data, transpose in ((frame, False), (tmp_path / "t.parquet", False), (frame.T, True)):
        table = read(data, na=["-99.9", "1e300"], missing="drop", transpose=transpose)
        assert np.flatnonzero(~table.kept).tolist() == [7]
        assert table.columns[0].dtype == np.float64


def test_a_late_leading_zero_is_merged_unless_its_column_is_named(read_text):
    text = "a,b\n" + "1,x\n2,y\n" * 50 + "01,x\n"
    assert read_text(text).levels[0] == ("1", "2")
    assert read_text(text, discrete="a").levels[0] == ("01", "1", "2")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("t.xlsx", "Excel"),
        ("t.parquet", "Parquet"),
        ("t.csv.gz", "cannot be read"),
        ("t.xls", "Save the table"),
    ],
)
def test_a_file_that_is_not_what_its_name_says(read_text, name, message):
    with pytest.raises(ValueError, match=message):
        read_text(CLEAN, name=name)


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(ValueError, match="cannot be read"):
            read(path)


def test_every_benchmark_table_reads_as_its_type(shared_data):
    reference = pd.read_csv(shared_data.parent / "reference.csv").drop_duplicates("data")
    for case in reference.itertuples():
        path = shared_data / f"{case.data}.csv"
        for kind in (case.type, "mixed"):
            table = read(path, kind)
            assert (len(table.names), table.rows) == (case.variables, case.rows)
            assert {levels is None for levels in table.levels} == {case.type == "continuous"}
        assert None not in read(path, "discrete", discrete="all").levels
    assert read(shared_data / "breast_cancer.csv", "continuous").rows == 569
