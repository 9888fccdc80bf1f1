"""Results as text, on standard output or in a file."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

SEPARATORS = {".csv": ",", ".tsv": "\t"}


def show(result: Any, as_json: bool | None) -> None:
    """Print a result that has both a readable form and `as_dict`."""
    click.echo(json.dumps(result.as_dict()) if as_json else str(result))


def save_table(frame: "pd.DataFrame", path: str, labels: bool = False) -> None:
    """Write CSV or TSV, with the index if `labels` is set. Names stay text in a spreadsheet."""
    from ..network.files import write_atomically
    from ..network.formats import spreadsheet_text

    def guarded(cell: Any) -> Any:
        return spreadsheet_text(cell) if isinstance(cell, str) else cell

    frame = frame.rename(columns=guarded, index=guarded if labels else None)
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].map(guarded)
    write_atomically(path, frame.to_csv(sep=SEPARATORS[Path(path).suffix.lower()], index=labels).encode())
