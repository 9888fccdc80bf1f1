"""The user's own network, for `paraos score`."""

import csv
import json
from pathlib import Path

from ..network.formats import spreadsheet_text

Edge = tuple[str, str]
HEADERS = (("from", "to"), ("parent", "child"), ("source", "target"))


def read_edges(name: str) -> list[Edge]:
    """The edges of a saved JSON network, or of a CSV or TSV edge list with a header."""
    path = Path(name).expanduser()
    extension = path.suffix.lower()
    try:
        if extension not in (".json", ".csv", ".tsv"):
            raise ValueError("its name must end in .json, .csv or .tsv")
        with path.open(encoding="utf-8-sig", newline="") as file:
            if extension == ".json":
                return _from_json(json.load(file))
            return _from_rows(csv.DictReader(file, delimiter="," if extension == ".csv" else "\t"))
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (ValueError, csv.Error) as error:
        raise ValueError(f"Cannot read a network from {path}: {error}.") from error


def _from_json(record: object) -> list[Edge]:
    edges = record.get("edges") if isinstance(record, dict) else None
    if not isinstance(edges, list) or not all(isinstance(edge, list) and len(edge) == 2 for edge in edges):
        raise ValueError('it needs "edges": [["parent", "child"], ...]')
    return [(str(parent), str(child)) for parent, child in edges]


def _from_rows(rows: csv.DictReader) -> list[Edge]:
    columns = {name.strip().lower(): name for name in rows.fieldnames or ()}
    header = next((pair for pair in HEADERS if set(pair) <= columns.keys()), None)
    if header is None:
        raise ValueError("its first line must name the columns from and to, or parent and child")
    edges = []
    for row in rows:
        parent, child = (row[columns[name]] for name in header)
        if child is None or None in row or (child and not parent):
            raise ValueError(f"line {rows.line_num} does not match the header")
        if child:  # a row without one names an isolated variable
            edges.append((_unguarded(parent), _unguarded(child)))
    return edges


def _unguarded(cell: str) -> str:
    """Undo the apostrophe that keeps a spreadsheet from running a name."""
    return cell[1:] if spreadsheet_text(cell[1:]) == cell else cell
