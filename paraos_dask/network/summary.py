"""A network as text."""

import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..data.names import counted

if TYPE_CHECKING:
    from .result import Network


def printable(name: str) -> str:
    """A name with its control characters spelled out, so that it cannot steer a terminal or break a line."""
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in name)


def display_width(text: str) -> int:
    """How many terminal columns the text takes."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def table(rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    """Rows of cells as lines of aligned columns."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell + " " * (width - display_width(cell)) for cell, width in zip(row, widths, strict=True))
        yield "  ".join(padded).rstrip()


def summarise(network: "Network") -> str:
    sizes = [counted(len(network.variables), "variable"), counted(len(network.edges), "edge")]
    if network.rows:
        sizes.append(counted(network.rows, "row"))
    loose = set(network.undirected)
    rows = [("Variable", "Type", "Parents")]
    for child, parents in network.parents.items():
        levels = network.levels[child]
        kind = "continuous" if levels is None else f"discrete, {counted(len(levels), 'level')}"
        listed = ", ".join(f"{parent} (~)" if (parent, child) in loose else parent for parent in parents)
        rows.append((child, kind, listed or "-"))

    remarks = [network.advice] if network.advice else []
    if loose:
        remarks.append("(~) The direction is arbitrary: an equally good network has this edge reversed.")
    remarks += [f"Note: {note}" for note in network.notes]
    lines = [", ".join(sizes), network.caption, "", *table(rows if network.rows else (r[::2] for r in rows))]
    if remarks:
        lines += ["", *(_wrap(line) for remark in remarks for line in remark.split("\n"))]
    return "\n".join(lines)


def _wrap(line: str) -> str:
    return textwrap.fill(
        printable(line), 100, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
