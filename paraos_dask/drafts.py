"""Writing a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file in one step, keeping its permissions and any link to it."""
    with draft_of(Path(path).expanduser()) as (draft, target):
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def draft_of(path: Path) -> Iterator[tuple[Path, Path]]:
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
