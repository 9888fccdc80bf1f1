"""Lines that may or may not be observations: summaries, units and comments."""

import io

import numpy as np
import pandas as pd
import pytest

from .tables import decoded, expected, read, sample


def measured(rows, **summaries):
    values = np.random.default_rng(0).normal(9, 2, (rows, 4)).round(2)
    frame = pd.DataFrame(values, pd.Index([f"s{row}" for row in range(rows)], name="id"), list("abcd"))
    footer = {mark: frame.agg(statistic).round(2) for mark, statistic in summaries.items()}
    return pd.concat([frame, pd.DataFrame(footer).T.rename_axis("id")]) if footer else frame


@pytest.mark.parametrize("rows", [5, 16, 40])
@pytest.mark.parametrize(
    "footer", [{"Total": "sum"}, {"Total": "sum", "SD": "std"}, {"Mean": "mean", "Spread": "std"}]
)
def test_a_summary_is_refused_though_its_label_is_left_out(read_text, tmp_path, rows, footer):
    frame, message = measured(rows, **footer), f"is marked '{next(iter(footer))}'"
    with pytest.raises(ValueError, match=rf"line {rows + 2}\) {message}"):
        read_text(frame.to_csv(), drop="id")
    with pytest.raises(ValueError, match=message):
        read_text(frame.T.to_csv(), transpose=True)
    frame.to_excel(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "t.xlsx", columns=["a", "b"])


@pytest.mark.parametrize("options", [{}, {"columns": "dose"}])
def test_units_are_refused_in_a_short_table(read_text, options):
    with pytest.raises(ValueError, match="line 2.*units.*'mg', 'C'"):
        read_text("dose,temp\nmg,C\n" + "1,20\n2,30\n" * 8, **options)


@pytest.mark.parametrize(
    "text",
    [
        "rating,stage\n" + "good,1\npoor,3\n" * 6 + "average,2.5\n",
        "rating,stage\n" + "good,1\npoor,2\npoor,3\n" * 4 + "average,2\n",
        "loss,mass\n" + "none,1.5\npartial,2.5\n" * 6 + "total,3.5\n",
        "loss,mass\n" + "none,1.5\npartial,2.5\n" * 20 + "total,3.5\nnone,1.5\n",
        "state,mass\n" + "NY,1.5\nCA,2.5\n" * 20 + "SD,0.5\n",
        "arm,dose\ncontrol,none\n" + "a,1\nb,2\n" * 6,
        "sky,wind\nfog,calm\n" + "sun,weak\nrain,strong\n" * 6,
        "sky,wind\nfog,calm\n",
    ],
)
def test_a_rare_level_is_no_summary_or_unit(read_text, text):
    assert read_text(text).rows == text.count("\n") - 1


@pytest.mark.parametrize("name", ["t.txt", "t.dat"])
@pytest.mark.parametrize("other", ["mass", "word"])
def test_a_hash_may_be_a_level(read_text, name, other):
    frame = sample().assign(sym=list("#+*") * 20, word=["up", "down"] * 30)[["sym", other]]
    assert decoded(read_text("# symbols\n" + frame.to_csv(sep=" ", index=False), name=name)) == expected(
        frame
    )


@pytest.mark.parametrize("header", [None, 2])
@pytest.mark.parametrize("name", ["t.txt", "t.dat"])
def test_the_header_of_savetxt(read_text, header, name):
    frame, file = measured(60), io.StringIO()
    np.savetxt(file, frame, fmt="%.2f", header="Run 7\na b c d", footer="end")
    assert decoded(read_text(file.getvalue(), name=name, header=header)) == expected(frame)


def test_a_first_row_that_counts_up_below_a_comment(read_text):
    assert read_text("# a b\n" + "0 1\n1 0\n" * 30).names == ("a", "b")
    with pytest.raises(ValueError, match="Line 1 or 2"):
        read_text("# a b\n0 1\n" + "0.5 1.5\n1.5 0.25\n" * 30)


@pytest.mark.parametrize("comment", ["# late", "# second batch", "# 0 1 1", "# a much longer remark"])
@pytest.mark.parametrize("before", [2, 25])
def test_comments_among_the_rows(read_text, comment, before):
    rows = "0 1 1\n1 0 0\n"
    text = f"# three binary variables\nA B C\n{rows * before}{comment}\n{rows * (30 - before)}"
    for name in ("t.txt", "t.dat"):
        table = read_text(text, name=name)
        assert (table.names, table.rows, table.levels) == (("A", "B", "C"), 60, (("0", "1"),) * 3)


def test_a_line_that_may_be_a_comment_or_a_row(read_text):
    text = "A B\n" + "yes no\nno yes\n" * 30 + "# end\n"
    assert read_text(text, name="t.dat").rows == 60
    with pytest.raises(ValueError, match="Line 62 starts with '#'"):
        read_text(text, name="t.txt")
