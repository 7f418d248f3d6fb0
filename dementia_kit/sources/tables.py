"""Opening a raw table, whatever its format."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl
lazy import pandas

from dementia_kit.errors import InputError
from dementia_kit.outputs import Location
from dementia_kit.sources import frames, limits
from dementia_kit.sources.cells import Cells, RawTable
from dementia_kit.sources.delimited import Delimited
from dementia_kit.sources.description import Reading
from dementia_kit.sources.workbooks import open_workbook

type Raw = Location | pl.DataFrame | pandas.DataFrame

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def several(files: Raw | Sequence[Raw]) -> list[Raw]:
    tables = list(files) if isinstance(files, list | tuple) else [files]
    if not tables:
        raise InputError("Expected at least one file.")
    return tables


@contextmanager
def _reading(name: object) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    except UnicodeError as error:
        raise InputError(f"{name} does not have the --encoding given: {error}.") from None


def _open_file(path: Path, reading: Reading, expected: Collection[str]) -> RawTable:
    limits.check(str(path), path.stat().st_size, limits.UNPACKED_BYTES, "bytes")
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return open_workbook(path, reading.sheet, expected)
    if suffix in (".parquet", ".pq"):
        return frames.open_parquet(path)
    if suffix in frames.STATISTICAL:
        return frames.open_statistical(path, reading.encoding)
    return Delimited(path, reading.encoding, expected).table()


def open_table(raw: Raw, reading: Reading, expected: Collection[str] = ()) -> RawTable:
    """A file or frame as a raw table. The `expected` headings help to find its header, separator and sheet."""
    with _reading(raw if isinstance(raw, str | os.PathLike) else "The table"):
        table = (
            _open_file(Path(raw), reading, expected) if isinstance(raw, str | os.PathLike) else frames.open_frame(raw)
        )
    limits.check(table.name, len(table.headings), limits.COLUMNS, "columns")

    def read(positions: Sequence[int]) -> dict[int, Cells]:
        with _reading(table.name):
            columns = table.read(sorted(set(positions)))
        for position, cells in columns.items():
            limits.check(table.name, len(cells.codes), limits.ROWS, "rows")
            longest = int(cells.texts.str.len_chars().to_numpy().max(initial=0))
            where = f"{table.name}, column {table.headings[position]}"
            limits.check(where, longest, limits.CELL_LENGTH, "characters in one cell")
        return columns

    return replace(table, read=read)
