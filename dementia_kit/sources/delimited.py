"""CSV, TSV and the like, compressed or not."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from dementia_kit.errors import InputError
from dementia_kit.sources import limits
from dementia_kit.sources.cells import HEADER_SEARCH_ROWS, Cells, RawTable, header_row

_SEPARATORS = ",;\t|"
_SAMPLE = 2**20
_BLOCK = 2**22
_ENCODING_ADVICE = (
    "The file is not {} text. Name its encoding, such as --encoding cp949 (Korean Windows), cp1252 (Western Windows) "
    'or utf-16 (Excel\'s "Unicode text").'
)


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        members = [one for one in archive.infolist() if not one.is_dir() and not one.filename.startswith("__MACOSX")]
        if len(members) != 1:
            raise InputError(f"{path} holds {len(members)} files, expected one table. Unpack it and name the table.")
        return archive.open(members[0])


_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}


class _Bounded(io.RawIOBase):
    """The unpacked bytes of a file, up to the limit on them."""

    def __init__(self, path: Path) -> None:
        self.path, self.count, self.limit = path, 0, limits.unpacked_limit(path.stat().st_size)
        self.file = _OPENERS.get(path.suffix.lower(), io.FileIO)(path)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self.file.readinto(buffer)
        self.count += size
        limits.check(str(self.path), self.count, self.limit, "bytes once unpacked")
        return size

    def close(self) -> None:
        if hasattr(self, "file"):
            self.file.close()
        super().close()


class Delimited:
    def __init__(self, path: Path, encoding: str, expected: Collection[str]) -> None:
        self.path, self.encoding = path, encoding
        with self._text() as text:
            sample = text.read(_SAMPLE).removeprefix("\ufeff")
        garbled = "\0\0" in sample[:1000] or sample[:1000].count("\0") > 20
        candidates = []
        for separator in _SEPARATORS:
            reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
            try:
                rows = [(row, reader.line_num) for row in islice(reader, HEADER_SEARCH_ROWS)]
            except csv.Error:
                continue
            row, score = header_row([cells for cells, _ in rows], expected)
            if score[1]:
                candidates.append((score, separator, *rows[row]))
        if not candidates:
            limits.check(str(path), len(sample.strip()), csv.field_size_limit(), "characters or more in one cell")
            raise InputError(f"{path} is empty. Expected a header and a row for each visit.")
        _, self.separator, headings, self.header_lines = max(candidates, key=lambda candidate: candidate[0])
        self.headings = [heading.strip() for heading in headings]
        self.garbled = _ENCODING_ADVICE.format(encoding) if garbled or "\ufffd" in "".join(headings) else ""

    def table(self) -> RawTable:
        return RawTable(str(self.path), self.headings, self.read, self.place, self.separator, self.garbled)

    @contextmanager
    def _text(self) -> Iterator[io.TextIOWrapper]:
        with io.BufferedReader(_Bounded(self.path)) as file:
            try:
                text = io.TextIOWrapper(file, self.encoding, errors="replace", newline="")
            except LookupError:
                raise InputError(f"There is no encoding named {self.encoding!r}. Try cp949 or cp1252.") from None
            yield text

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row below the header, with the line that it starts on. Slow, so only errors use it."""
        with self._text() as text:
            reader = csv.reader(islice(text, self.header_lines, None), delimiter=self.separator)
            line = self.header_lines + 1
            try:
                for row in reader:
                    yield line, row
                    line = self.header_lines + reader.line_num + 1
            except csv.Error:
                raise InputError(
                    f"{self.path}, line {line}: a cell is over {csv.field_size_limit():,} characters long.\n"
                    "Look for a quotation mark that is never closed."
                ) from None

    def place(self, row: int) -> str:
        lines = (line for line, cells in self._records() if len(cells) == len(self.headings))
        return f"line {next(islice(lines, row, None), '?')}"

    def _ragged(self) -> InputError | None:
        for line, cells in self._records():
            if len(cells) != len(self.headings) and "".join(cells).strip():
                return InputError(
                    f"{self.path}, line {line}: found {len(cells)} cells, expected the header's {len(self.headings)}.\n"
                    f"Look for a stray or absent {self.separator!r} or quotation mark, "
                    "or delete the line if it is a note."
                )
        return None

    def _parse(self, positions: Sequence[int]) -> pa.Table:
        names = [str(position) for position in range(len(self.headings))]
        wanted = [names[position] for position in sorted({*positions, len(names) - 1})]

        def skip_if_blank(row: Any) -> str:
            return "error" if row.text.strip(f' \t"{self.separator}') else "skip"

        plain = self.path.suffix.lower() not in _OPENERS
        with pa.OSFile(str(self.path)) if plain else io.BufferedReader(_Bounded(self.path)) as file:
            return arrow_csv.read_csv(
                file,
                arrow_csv.ReadOptions(
                    skip_rows=self.header_lines, column_names=names, encoding=self.encoding, block_size=_BLOCK
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=True, invalid_row_handler=skip_if_blank
                ),
                # As bytes, so that a stray byte in a column that nobody reads does no harm.
                arrow_csv.ConvertOptions(
                    include_columns=wanted, column_types=dict.fromkeys(wanted, pa.dictionary(pa.int32(), pa.binary()))
                ),
            )

    def read(self, positions: Sequence[int]) -> dict[int, Cells]:
        try:
            table = self._parse(positions)
        except UnicodeError:
            raise InputError(f"{self.path}: {_ENCODING_ADVICE.format(self.encoding)}") from None
        except pa.ArrowInvalid as error:
            if next(self._records(), None) is None:
                return {position: Cells.of(pl.Series(dtype=pl.String)) for position in positions}
            raise self._ragged() or InputError(f"{self.path} is not a table: {str(error)[:200]}") from None
        self._check_quotes(table.column(table.num_columns - 1).combine_chunks())
        cells = {}
        for position in positions:
            try:
                cells[position] = Cells.encoded(table[str(position)].combine_chunks())
            except pa.ArrowInvalid:
                advice = _ENCODING_ADVICE.format(self.encoding)
                raise InputError(f"{self.path}, column {self.headings[position]}: {advice}") from None
        del table
        pa.default_memory_pool().release_unused()  # Polars has its own allocator, and could not reuse this
        return cells

    def _check_quotes(self, last: pa.DictionaryArray) -> None:
        """An open quotation mark in the last column swallows the rows below it, and leaves no row ragged."""
        swallowed = rf"[\r\n]([^\r\n]*\{self.separator}){{{min(len(self.headings) - 1, 100)}}}".replace("\\\t", "\t")
        if len(last) and pc.any(hits := pc.match_substring_regex(last.dictionary, swallowed)).as_py():
            row = pc.index(hits.take(last.indices), True).as_py()
            raise InputError(f"{self.path}, {self.place(row)}: a quotation mark is never closed. Close or delete it.")
