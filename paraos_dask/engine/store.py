"""The Zarr store: named objects, each a few NumPy arrays packed into one Zarr array.

An object has one writer, and exists once its metadata does, which is written last. Zarr reads a missing
chunk as zeros, so the metadata lists each section with a checksum, and no unchecked byte is ever used.
"""

import math
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
import zarr
from zarr.storage import LocalStore, MemoryStore, StorePath

from .limits import Limit, disk_as_limit

Sections = Mapping[str, np.ndarray]

_CHUNK_WORDS = 1 << 19
_SMALL_BYTES = 1 << 18  # in memory, Zarr's calls would cost more than computing such an object does
_DISK_RESERVE = 256 << 20


class Damaged(Exception):
    """An object is missing, or is not what was written."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key


def digest_of(sections: Sections) -> str:
    return xxhash.xxh3_64_hexdigest(
        "".join(_checksum(name, array) for name, array in sections.items()).encode()
    )


def _checksum(name: str, array: np.ndarray) -> str:
    checksum = xxhash.xxh3_64(f"{name} {array.dtype.str} {array.shape}".encode())
    checksum.update(_bytes(array))  # type: ignore[arg-type]
    return checksum.hexdigest()


def _bytes(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint8)


def size_of(sections: Sections) -> int:
    return sum(array.nbytes for array in sections.values())


def _copied(sections: Sections) -> dict[str, np.ndarray]:
    return {name: array.copy() for name, array in sections.items()}


def _words(dtype: str, shape: list[int]) -> int:
    return -(-np.dtype(dtype).itemsize * math.prod(shape) // 8)


class Store:
    """Objects in a folder; or, given none, in memory up to `memory` bytes and then in a temporary folder."""

    def __init__(self, folder: Path | None, memory: int = 0) -> None:
        self.folder = folder
        self._memory_left = memory
        self._in_memory: dict[str, tuple[zarr.Array, Any]] = {}  # kept open, with their layouts
        self._held: dict[str, Sections] = {}
        self._overflow: list[tempfile.TemporaryDirectory[str]] = []

    def close(self) -> None:
        self._in_memory.clear()
        self._held.clear()
        for folder in self._overflow:
            folder.cleanup()

    def sizes(self) -> dict[str, int]:
        """The bytes of each entry in the folder, whole or half written."""
        entries = [path for path in self.folder.iterdir() if path.is_dir()] if self.folder else []
        sizes = dict.fromkeys((path.name for path in entries), 0)
        for path in entries:
            with suppress(FileNotFoundError):  # a run may be dropping it
                sizes[path.name] = sum(file.stat().st_size for file in path.iterdir())
        return sizes

    def exists(self, key: str) -> bool:
        return (
            key in self._in_memory
            or key in self._held
            or (self.folder is not None and (self.folder / key / "zarr.json").exists())
        )

    def hold(self, key: str, sections: Sections) -> int:
        """Keep arrays that nobody will change as they are, and return their bytes; 0 if memory is short."""
        size = size_of(sections)
        if size >= self._memory_left:
            return 0
        self._held[key] = {name: np.require(array, requirements="C") for name, array in sections.items()}
        self._memory_left -= size
        return size

    def write(self, key: str, sections: Sections, chunk_words: int = 0) -> int:
        """Store the arrays and return their bytes. Equal first sections suit chunks of their size."""
        if size_of(sections) < _SMALL_BYTES and (size := self.hold(key, _copied(sections))):
            return size
        arrays = {name: np.require(array, requirements="C") for name, array in sections.items()}
        layout: dict[str, Any] = {}
        end = 0
        for name, array in arrays.items():
            layout[name] = [array.dtype.str, list(array.shape), end, _checksum(name, array)]
            end += -(-array.nbytes // 8)
        words = np.zeros(max(end, 1), np.int64)
        for name, array in arrays.items():
            words[layout[name][2] :].view(np.uint8)[: array.nbytes] = _bytes(array)  # type: ignore[misc]
        chunk_words = chunk_words or -(-len(words) // -(-len(words) // _CHUNK_WORDS))
        in_memory = words.nbytes <= self._memory_left
        with disk_as_limit():
            place = MemoryStore() if in_memory else self._disk(words.nbytes)
            metadata, path = _metadata(len(words), chunk_words), StorePath(place, key)
            stored = zarr.Array(zarr.AsyncArray(metadata, path, {"write_empty_chunks": True}))
            stored[:] = words
            if not in_memory:
                stored.update_attributes({"sections": layout})
        if in_memory:
            self._in_memory[key] = stored, layout
            self._memory_left -= words.nbytes
        return words.nbytes

    def read(self, key: str, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
        """The named sections, or all. Raises Damaged unless each is exactly what was written."""
        if key in self._held:
            held = {name: self._held[key][name] for name in (self._held[key] if names is None else names)}
            return _copied(held) if size_of(held) < _SMALL_BYTES else held
        try:
            array, layout = self._in_memory.get(key) or self._open(key)
            found = {}
            for start, end, spanned in _spans(
                layout, list(layout if names is None else names), array.chunks[0]
            ):
                words = np.asarray(array[start:end])
                for name in spanned:
                    dtype, shape, offset, checksum = layout[name]
                    found[name] = np.ndarray(shape, dtype, words, 8 * (offset - start))
                    if _checksum(name, found[name]) != checksum:
                        raise Damaged(key)
            return found
        except MemoryError:
            raise
        except Exception as error:  # a damaged file can fail anywhere in Zarr's parsing, in any way
            raise Damaged(key) from error

    def drop(self, key: str) -> None:
        if key in self._held:
            self._memory_left += size_of(self._held.pop(key))
        elif key in self._in_memory:
            self._memory_left += self._in_memory.pop(key)[0].nbytes
        elif self.folder:
            (self.folder / key / "zarr.json").unlink(missing_ok=True)
            shutil.rmtree(self.folder / key, ignore_errors=True)

    def _open(self, key: str) -> tuple[zarr.Array, Any]:
        array = zarr.open_array(StorePath(LocalStore(str(self.folder)), key), zarr_format=3, mode="r+")
        return array, array.attrs["sections"]

    def _disk(self, size: int) -> LocalStore:
        if self.folder is None:
            # Threads may race to get here. All of them then use the first folder.
            self._overflow.append(tempfile.TemporaryDirectory(prefix="paraos-"))
            self.folder = Path(self._overflow[0].name)
        if size > 1 << 20 and shutil.disk_usage(self.folder).free < size + _DISK_RESERVE:
            raise Limit("disk")
        return LocalStore(self.folder)


def _metadata(words: int, chunk_words: int) -> Any:
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": (words,),
        "data_type": "int64",
        "fill_value": 0,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": (chunk_words,)}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "codecs": ({"name": "bytes", "configuration": {"endian": "little"}},),
    }


def _spans(layout: Any, names: list[str], chunk_words: int) -> list[tuple[int, int, list[str]]]:
    """Ranges of words that cover the sections, such that no chunk is read twice."""
    spans: list[tuple[int, int, list[str]]] = []
    for name in sorted(names, key=lambda name: layout[name][2]):
        start = layout[name][2]
        end = start + _words(*layout[name][:2])
        if spans and start // chunk_words <= (spans[-1][1] - 1) // chunk_words:
            spans[-1] = spans[-1][0], max(end, spans[-1][1]), [*spans[-1][2], name]
        else:
            spans.append((start, end, [name]))
    return spans
