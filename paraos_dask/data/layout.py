"""Where a table sits in a sheet or a text file: its title, its header, its row names and its rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .names import counted, listed
from .numerals import MARKERS, is_numeral
from .raw import Cells, RawTable, Text, is_blank, take, texts

Record = tuple[int, list[str]]  # the line on which a row that is not empty starts, and its cells

GLANCE = 100  # the records from which the layout is judged


@dataclass(frozen=True)
class Layout:
    """The names of a file's columns, and the first of its records that holds data."""

    names: list[str]
    start: int
    notes: tuple[str, ...]


def find_layout(records: Sequence[Record], header: int | None) -> Layout:
    """Find the header: on line `header`, or else the first record that fills most of the columns."""
    if not records:
        raise ValueError("The file is empty. It needs a line of column names, and rows below it.")
    if header == 0:
        return Layout([str(at) for at in range(len(records[0][1]))], 0, ())
    if header is None:
        sizes = [sum(1 for cell in cells if cell and not cell.isspace()) for _, cells in records[:20]]
        usual = sorted(sizes)[len(sizes) * 3 // 4]
        at = next(
            at
            for at, size in enumerate(sizes)
            if 2 * size > usual or (2 * size == usual == 2 and not records[at][1][0].strip())
        )
    else:
        at = next((at for at, (line, _) in enumerate(records) if line == header), -1)
        if at < 0:
            raise ValueError(f"header says that line {header} holds the column names, but it is empty.")
    line, cells = records[at]
    body = [cells for _, cells in records[at + 1 : at + GLANCE]]
    if not body:
        raise ValueError(f"The table has no rows below its column names on line {line}. Add the data.")
    names = _fit_names([cell.strip() for cell in cells], body)
    notes = [f"Took the column names from line {line}, and skipped the text above it."] if at else []
    if header is None and are_numbered(names):
        notes.append(f"Took the numbers on line {line} for column names. If they are data, pass header=0.")
    elif header is None and looks_like_data(names, body):
        raise ValueError(
            f"Line {line} should name the columns, but looks like data: {listed(names, 4)}. Pass header=0 if "
            f"the file has no names, or header={line} if these are the names."
        )
    return Layout(names, at + 1, tuple(notes))


def check_width(record: Record, width: int) -> None:
    """Refuse a row with more or fewer cells than there are columns: its values may have shifted."""
    line, cells = record
    if len(cells) != width:
        raise ValueError(
            f"Line {line} has {counted(len(cells), 'field')} ({listed(cells, 3)}), but the table has "
            f"{counted(width, 'column')}. Mend or remove that line. If the table was taken apart wrongly, "
            "pass separator= or header=, the line of the column names."
        )


def from_records(records: Sequence[Record], layout: Layout) -> RawTable:
    """The table, when `records` is the whole file."""
    body = records[layout.start :]
    for record in body:
        check_width(record, len(layout.names))
    columns = list(zip(*(cells for _, cells in body), strict=True))
    return file_table(layout, len(body), lambda at: Text.of(columns[at]), lambda row: f"line {body[row][0]}")


def file_table(
    layout: Layout, rows: int, column: Callable[[int], Cells], place: Callable[[int], str]
) -> RawTable:
    """The table without its unnamed empty columns, and with R's or pandas' row names set aside."""
    kept = [at for at, name in enumerate(layout.names) if name or not is_blank(column(at)).all()]
    raw = RawTable([], rows, lambda at: column(kept[at]), place, list(layout.notes), from_file=True)
    if len(kept) > 1 and not layout.names[kept[0]] and _are_row_names(first := column(kept[0])):
        raw.row_names = lambda: first
        raw.notes.append("Took the first column, which has no name, for row names.")
        del kept[0]
    raw.names = [layout.names[at] for at in kept]
    return raw


def without_arities(raw: RawTable) -> RawTable:
    """Take out the line of arities with which GOBNILP's .dat files of discrete data begin."""
    columns = [raw.column(at) for at in range(len(raw.names))]
    arities = [texts(take(cells, slice(1)))[0] for cells in columns]
    if raw.rows < 2 or not all(arity.isdecimal() and int(arity) for arity in arities):
        return raw
    columns = [take(cells, slice(1, None)) for cells in columns]
    levels = [cells.labels if isinstance(cells, Text) else texts(np.unique(cells)) for cells in columns]
    misfits = [
        name
        for name, arity, labels in zip(raw.names, map(int, arities), levels, strict=True)
        if len(labels) > arity or any(label.isdecimal() and int(label) >= arity for label in labels)
    ]
    if 2 * len(misfits) > len(arities) and not all(
        len(labels) == int(arity) for arity, labels in zip(arities, levels, strict=True)
    ):
        return raw
    if 0 < 2 * len(misfits) <= len(arities):
        raise ValueError(
            f"The first row ({raw.place(0)}) looks like GOBNILP's arities, but the values of "
            f"{listed(misfits)} exceed theirs. Correct it, or if it is data, rename the file to .txt."
        )
    note = f"Took {raw.place(0)} for GOBNILP's arities. The levels are those that occur in the data."
    return replace(
        raw,
        rows=raw.rows - 1,
        column=columns.__getitem__,
        place=lambda row: raw.place(row + 1),
        notes=[*raw.notes, note],
        all_discrete=True,
    )


def _fit_names(names: list[str], body: list[list[str]]) -> list[str]:
    """Give the header the width of the rows, where a trailing separator or R's write.table explains it."""
    width = Counter(map(len, body)).most_common(1)[0][0]
    if width == len(names) + 1 > 2:
        if not any(cells[-1].strip() for cells in body):
            return [*names, ""]
        if _are_row_names(Text.of([cells[0] for cells in body])):
            return ["", *names]
    return names if any(names[width:]) else names[:width]


def _are_row_names(cells: Cells) -> bool:
    if not isinstance(cells, Text):
        return bool((cells == np.floor(cells)).all()) and len(np.unique(cells)) == len(cells)
    return len(cells.labels) == len(cells.codes) and not all(
        is_numeral(label) and not label.isdecimal() for label in map(str.strip, cells.labels[:3])
    )


def are_numbered(names: list[str]) -> bool:
    """Whether the names count up, as when pandas writes an array, perhaps after a name for the rows."""
    numbers = [name for name in names if name]
    if len(numbers) > 3 and not is_numeral(numbers[0]):
        del numbers[0]
    return any(numbers == [str(start + step) for step in range(len(numbers))] for start in (0, 1))


def looks_like_data(names: list[str], body: list[list[str]]) -> bool:
    """Whether numbers head the columns of numbers, or most names are also values of their columns."""
    named = {at: name for at, name in enumerate(names) if name}
    rows = [cells for cells in body if len(cells) == len(names)]
    if not rows:
        return False
    if any(map(is_numeral, names)):
        numeric = [name for at, name in named.items() if is_numeral(rows[0][at].strip())]
        if numeric and all(is_numeral(name) or name in MARKERS for name in numeric):
            return True
    columns = list(zip(*(cells for cells in rows if cells != names), strict=True)) or [()] * len(names)
    return 2 * sum(name in columns[at] for at, name in named.items()) > len(named) > 1
