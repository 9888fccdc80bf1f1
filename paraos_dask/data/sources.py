"""From whatever the user passes as data to a RawTable."""

import bz2
import csv
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ..extras import require
from .delimited import read_delimited
from .layout import find_layout, from_records, without_arities
from .names import as_texts, listed
from .options import Reading
from .raw import RawTable, spelled

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
EXCEL = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".zip", ".rds", ".rda", ".sav", ".dta")


def load(data: Any, reading: Reading) -> RawTable:
    """Read a path, an open text file, or a table in memory."""
    if reading.thousands in (".", ",") and reading.decimal is None:
        reading = replace(reading, decimal="," if reading.thousands == "." else ".")
    is_path = isinstance(data, str | os.PathLike)
    if not is_path and not isinstance(data, io.IOBase):
        return _read_frame(data, reading)
    name = repr(os.fspath(data)[:200]) if is_path else "The file"
    try:
        return _read_path(Path(data).expanduser(), reading) if is_path else _read_stream(data, reading)
    except UnicodeError:
        raise ValueError(
            f"{name} is not {reading.encoding.removesuffix('-sig')} text. Save it as UTF-8, or pass its "
            "encoding=, such as 'cp1252' for Excel's CSV or 'utf-16' for its Unicode text."
        ) from None
    except csv.Error as error:
        raise ValueError(f"{name} cannot be read as a table: {error}. Look for an unclosed quote.") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ValueError(f"{name} cannot be read: {cause}. Check the path and the file.") from None


def _read_path(path: Path, reading: Reading) -> RawTable:
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED:
        raise ValueError(f"{suffix} files cannot be read. Save the table as CSV, .xlsx or Parquet.")
    if suffix in EXCEL:
        return _read_excel(path, reading)
    if suffix in PARQUET:
        return _read_parquet(path, reading)
    opener = OPENERS.get(suffix, open)
    if not path.is_file():  # a pipe can be read only once
        with opener(path, "rb") as file:
            return _read_stream(file, reading)
    _refuse(reading, "text files", "sheet")
    opened = partial(opener, path, "rt", encoding=reading.encoding)
    is_dat = (Path(path.stem).suffix if suffix in OPENERS else suffix).lower() == ".dat"
    raw = read_delimited(opened, reading, None if suffix in OPENERS else path, is_dat)
    return without_arities(raw) if is_dat else raw


def _read_stream(file: Any, reading: Reading) -> RawTable:
    _refuse(reading, "text files", "sheet")
    content = file.read()
    data, encoding = (
        (content.encode(), "utf-8-sig") if isinstance(content, str) else (content, reading.encoding)
    )
    return read_delimited(lambda: io.TextIOWrapper(io.BytesIO(data), encoding), reading)


def _read_frame(data: Any, reading: Reading) -> RawTable:
    from .frames import read_frame

    _refuse(reading, "DataFrames, arrays or Parquet files", "sheet", "header", "separator")
    raw = read_frame(data)
    raw.decimal = reading.decimal or "."
    return raw


def _read_parquet(path: Path, reading: Reading) -> RawTable:
    import pandas as pd

    require("pyarrow", "parquet")
    try:
        frame = pd.read_parquet(path)
    except ValueError as error:
        raise ValueError(f"{str(path)!r} is not a sound Parquet file: {error}") from None
    # pandas turns some of the file's columns into an index. Only those that label rows are no variables.
    labels, named = [], {*as_texts(reading.columns), *as_texts(reading.drop)}
    for name in [] if reading.transpose else frame.index.names[::-1]:
        if name is not None and name not in frame.columns:
            values = frame.index.get_level_values(frame.index.names.index(name))
            if values.is_unique and values.dtype.kind != "f" and str(name) not in named:
                labels.append(name)
            else:
                frame.insert(0, name, values)
    raw = _read_frame(frame, reading)
    if labels:
        raw.notes.append(f"Took the index {listed(labels)} for row names. To use it, name it in columns=.")
    return raw


def _read_excel(path: Path, reading: Reading) -> RawTable:
    _refuse(reading, "Excel files", "separator")
    openpyxl = require("openpyxl", "excel")

    def text(value: Any) -> str:
        if isinstance(value, float):
            return spelled(value, reading.decimal)
        return "" if value is None else str(value)

    try:
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet = _sheet(book, reading.sheet)
            grid = [[text(value) for value in row] for row in sheet.iter_rows(values_only=True)]
    except (zipfile.BadZipFile, KeyError, SyntaxError):  # SyntaxError: broken XML
        raise ValueError(f"{str(path)!r} is not a sound Excel workbook. Save it again as .xlsx.") from None
    width = max(map(len, grid), default=0)
    records = [
        (line, cells + [""] * (width - len(cells)))
        for line, cells in enumerate(grid, 1)
        if "".join(cells).strip()
    ]
    raw = from_records(records, find_layout(records, reading.header))
    if reading.sheet is None and len(book.worksheets) > 1:
        raw.notes.append(f"Read the sheet {sheet.title!r}.")
    raw.decimal = reading.decimal or "."
    return raw


def _sheet(book: Any, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # some programs record a size that would cut the table short
    if name is not None:
        if str(name) not in sheets:
            raise ValueError(f"The workbook has no sheet {name!r}. Its sheets are {listed(sheets)}.")
        return sheets[str(name)]
    tables = [title for title, sheet in sheets.items() if _has_table(sheet)]
    if len(tables) > 1:
        raise ValueError(f"Several sheets hold a table: {listed(tables)}. Choose one with sheet=.")
    return sheets[tables[0]] if tables else book.worksheets[0]


def _has_table(sheet: Any) -> bool:
    """Whether at least two rows hold two values, as a sheet of remarks seldom does."""
    wide = (row for row in sheet.iter_rows(values_only=True) if len(row) - row.count(None) > 1)
    return len(list(islice(wide, 2))) == 2


def _refuse(reading: Reading, sources: str, *options: str) -> None:
    for option in options:
        if getattr(reading, option) is not None:
            raise ValueError(f"{option}= does not apply to {sources}. Leave it out.")
