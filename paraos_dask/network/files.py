"""Saving by extension: check the path early, and write the file whole or not at all."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from ..data.table import Table
from ..drafts import draft_of, write_atomically
from ..extras import require
from . import formats
from .result import Network
from .stored import to_json
from .structure import Structure


def _bif(network: Structure) -> str:
    assert isinstance(network, Network)
    formats.check_bif(network.levels.values())
    return formats.bif(network.parameters)


_TEXT: dict[str, Callable[[Structure], str]] = {
    ".json": to_json,
    ".csv": lambda structure: formats.edge_list(structure, ","),
    ".tsv": lambda structure: formats.edge_list(structure, "\t"),
    ".dot": formats.dot,
    ".gv": formats.dot,
    ".graphml": formats.graphml,
    ".txt": lambda structure: formats.model_string(structure) + "\n",
    ".bif": _bif,
}
PICTURE_FORMATS = (".svg", ".png", ".pdf")
NETWORK_FORMATS = (*_TEXT, *PICTURE_FORMATS)
CONSENSUS_FORMATS = tuple(extension for extension in NETWORK_FORMATS if extension != ".bif")


def check_output(
    path: str | os.PathLike[str], extensions: Collection[str] = NETWORK_FORMATS, table: Table | None = None
) -> Path:
    """Refuse a file that could not be saved, before the work that would fill it. Leaves nothing behind.

    Given the table, also refuse a format that cannot hold its kind of variables.
    """
    path = Path(path).expanduser()
    extension = path.suffix.lower()
    if extension not in extensions:
        raise ValueError(f"Cannot tell what to write to {path}. End its name in {', '.join(extensions)}.")
    if extension in PICTURE_FORMATS:
        require("matplotlib", "plot")
    if extension == ".bif" and table is not None:
        formats.check_bif(table.levels)
    with draft_of(path) as (draft, _):
        draft.touch()
    return path


def save(structure: Structure, path: str | os.PathLike[str]) -> None:
    path = check_output(path, NETWORK_FORMATS if isinstance(structure, Network) else CONSENSUS_FORMATS)
    if path.suffix.lower() in PICTURE_FORMATS:
        structure.draw().save(path)
    else:
        write_atomically(path, _TEXT[path.suffix.lower()](structure).encode())
