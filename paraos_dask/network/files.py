"""Saving by extension: check the path early, and write the file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..data.table import Table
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
    with _draft(path) as (draft, _):
        draft.touch()
    return path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file in one step, keeping its permissions and any link to it."""
    with _draft(Path(path).expanduser()) as (draft, target):
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def _draft(path: Path) -> Iterator[tuple[Path, Path]]:
    """A temporary path on the same file system as `path`, and the file that `path` leads to."""
    try:
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise ValueError(f"Cannot write {path}: there is no folder {target.parent}. Create it first.")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise ValueError(f"Cannot write {path}: it is not a writable file. Choose another path.")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".paraos-") as folder:
            yield Path(folder, target.name), target
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error


def save(structure: Structure, path: str | os.PathLike[str]) -> None:
    path = check_output(path, NETWORK_FORMATS if isinstance(structure, Network) else CONSENSUS_FORMATS)
    if path.suffix.lower() in PICTURE_FORMATS:
        structure.draw().save(path)
    else:
        write_atomically(path, _TEXT[path.suffix.lower()](structure).encode())
