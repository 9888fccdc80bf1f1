"""Lines that start with "#" in a file that white space splits: comments, NumPy's header, or rows."""

from collections import Counter

from .layout import GLANCE, Record, are_numbered, looks_like_data
from .numerals import MARKERS, is_numeral


def without_comments(records: list[Record], header: int | None, is_dat: bool) -> list[Record]:
    """Leave out the comments. In GOBNILP's .dat files, a line that may be one is one."""
    plain = [record for record in records if record[1][0] != "#"]
    if len(plain) in (0, len(records)):
        return records
    width = Counter(len(cells) for _, cells in plain[:GLANCE]).most_common(1)[0][0]
    plain = [record for record in plain if len(record[1]) == width]
    if header is None:
        header = _header_line(records, plain, is_dat)
    marked = [record for record in records if record[1][0] == "#" and record[0] > header]
    are_rows = _are_rows(marked, [cells for line, cells in plain if line > header], is_dat)
    return [
        (line, cells[1:] if line == header and cells[0] == "#" and len(cells) > width else cells)
        for line, cells in records
        if cells[0] != "#" or line == header or (are_rows and line > header)
    ]


def _header_line(records: list[Record], plain: list[Record], is_dat: bool) -> int:
    """The first plain line, or if that is data, a comment just above it with a word for each column."""
    (line, first), body = plain[0], [cells for _, cells in plain[1:GLANCE]]
    above, words = records[max(records.index(plain[0]) - 1, 0)]
    if words[0] != "#" or len(words) != len(first) + 1 or not looks_like_data(first, body):
        return line
    if are_numbered(first):
        if is_dat:
            return line
        if not all(cell in column for cell, *column in zip(first, *body, strict=True)):
            raise ValueError(f"Line {above} or {line} may name the columns. Pass the right one as header=.")
    return above


def _are_rows(marked: list[Record], body: list[list[str]], is_dat: bool) -> bool:
    """Whether "#" is a level of the first column: some line that starts with it is like the other rows."""
    if not body or not (marked := [record for record in marked if len(record[1]) == len(body[0])]):
        return False
    columns = [set(column) for column in zip(*body, strict=True)]
    numeric = [all(map(_is_value, column)) for column in columns]
    rest, doubtful = range(1, len(columns)), []
    for line, cells in marked:
        if any(numeric[at] and not _is_value(cells[at]) for at in rest):
            continue
        if not numeric[0] and all(
            numeric[at] or cells[at] in columns[at] or len(columns[at]) == len(body) for at in rest
        ):
            return True
        doubtful.append(line)
    if doubtful and not is_dat:
        raise ValueError(
            f"Line {doubtful[0]} starts with '#', and may be a comment or a row. Remove it if it is a "
            "comment, or else save the table with commas or tabs between its fields."
        )
    return False


def _is_value(cell: str) -> bool:
    return is_numeral(cell) or cell in MARKERS
