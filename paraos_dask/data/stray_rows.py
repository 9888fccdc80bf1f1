"""Rows of a file that are no observations: a second header, units, and totals or other summaries."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from .names import listed
from .numerals import MARKERS, is_numeral, parse
from .raw import Cells, RawTable, Text, spelled

FEW_ROWS = 20  # in a shorter table, a level may well occur only once
FOOTER = 8  # the last rows, among which summaries are sought
SUMMARY = re.compile(r"\s*(?:((?:grand )?totals?|sum)|mean|average|(median))\s*(?:\(.*\))?[:\s]*", re.I)
STATISTIC = re.compile(
    r"(s\.?[de]\.?m?|st(an)?d(ard)?\.? ?(dev|err)?\w*|stdev\S*|var(iance)?|cv|min(imum)?|max(imum)?|range|iqr"
    r"|n|count|\d*%|percent(age)?)[.:]?",
    re.I,
)


def check_rows(raw: RawTable, columns: dict[str, Cells], left_out: Sequence[Cells]) -> None:
    """Refuse a row that would pass for data in `columns`. Its label may be in a column that is `left_out`."""
    worded = {name: cells for name, cells in columns.items() if isinstance(cells, Text)}
    if len(worded) > 1 and all(
        name in cells.labels and not is_numeral(name) for name, cells in worded.items()
    ):
        repeats = np.all([cells.codes == cells.labels.index(name) for name, cells in worded.items()], axis=0)
        if repeats.any():
            raise ValueError(f"The column names are repeated on {raw.place(repeats.argmax())}. Remove it.")
    if raw.rows < 2:
        return
    every = [*columns.values(), *left_out]
    for cells in [raw.row_names(), *every] if raw.row_names else every:
        if isinstance(cells, Text) and not is_numeral(cells.labels[cells.codes[-1]]):
            _check_summaries(raw, cells, every)
    words, blanks = _units(list(worded.values()))
    if len(words) == 1 and blanks < 2:
        words, blanks = _units([cells for cells in every if isinstance(cells, Text)])
    if len(words) > 1 or (words and blanks > 1):
        raise ValueError(
            f"The first row ({raw.place(0)}) looks like units or more names, not data: {listed(words, 4)}. "
            "Remove it, or if it holds the column names, pass its line as header=."
        )


def _check_summaries(raw: RawTable, marks: Text, columns: list[Cells]) -> None:
    """Refuse a row that `marks` calls a summary, if its place or its numbers bear that out."""
    words = [marks.labels[code] for code in marks.codes[1:][-FOOTER:].tolist()]
    for at, word in enumerate(words):
        row = raw.rows - len(words) + at
        if not (found := SUMMARY.fullmatch(word)) or not _lone_word(marks, row):
            continue
        is_odd = raw.rows >= FEW_ROWS or len(marks.labels) == raw.rows > FOOTER
        is_last = all(SUMMARY.fullmatch(later) or STATISTIC.fullmatch(later.strip()) for later in words[at:])
        statistic: Callable[..., float] = np.sum if found[1] else np.median if found[2] else np.mean
        if (is_odd and is_last) or _summarises(columns, row, statistic, raw.decimal):
            rest = "" if row == raw.rows - 1 else ", and any other summaries"
            raise ValueError(
                f"A summary is no observation, and one ({raw.place(row)}) is marked {word.strip()!r}. "
                f"Remove it{rest}."
            )


def _summarises(columns: list[Cells], row: int, statistic: Callable[..., float], decimal: str | None) -> bool:
    """Whether half the numbers in `row` that are new to their columns are the `statistic` of those above."""
    votes = []
    for cells in columns:
        numbers = parse(cells.labels, decimal, None)[cells.codes] if isinstance(cells, Text) else cells
        value, above = float(numbers[row]), numbers[:row][np.isfinite(numbers[:row])]
        if np.isfinite(value) and len(above) and value not in above:
            rounding = 0.51 * 10.0 ** -min(len(spelled(value).partition(".")[2]), 6)
            summed = len(above) ** 0.5 if statistic is np.sum else 1  # the terms may be rounded too
            votes.append(abs(statistic(above) - value) <= rounding * summed)
    return 2 * sum(votes) >= len(votes) > 0


def _units(columns: list[Text]) -> tuple[list[str], int]:
    """The words of the first row that are out of place, and its empty cells. None if it holds any data."""
    words, blanks = [], 0
    for cells in columns:
        first, second = (cells.labels[code].strip() for code in cells.codes[:2])
        if not first:
            blanks += 1
        elif not _lone_word(cells, 0):
            return [], 0
        elif len(cells.codes) >= FEW_ROWS:
            if 2 * len(cells.labels) <= len(cells.codes) or is_numeral(second):
                words.append(first)
        else:
            rest = {label.strip() for label in cells.labels} - MARKERS - {first, ""}
            if rest and all(map(is_numeral, rest)):
                words.append(first)
    return words, blanks


def _lone_word(cells: Text, row: int) -> bool:
    """Whether the cell in `row` is a word that its column holds nowhere else."""
    word = cells.labels[cells.codes[row]].strip()
    return not (is_numeral(word) or word in MARKERS or np.count_nonzero(cells.codes == cells.codes[row]) > 1)
