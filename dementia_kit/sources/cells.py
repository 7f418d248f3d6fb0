"""A raw table of any format: headings, and cells that are still text."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dementia_kit.arrays import Ints
from dementia_kit.errors import InputError, listed
from dementia_kit.sources.spelling import fold_heading

HEADER_SEARCH_ROWS = 50


@dataclass(frozen=True)
class Cells:
    """One column as its distinct texts, and which of them each row holds. Each text is then parsed only once."""

    texts: pl.Series
    codes: NDArray[np.unsignedinteger]
    labels: Mapping[str, str] = field(default_factory=dict)  # SAS, SPSS and Stata value labels
    typed: bool = False  # the format stored numbers, so a point is surely a decimal point

    @classmethod
    def of(cls, column: pl.Series, labels: Mapping[str, str] | None = None, typed: bool = False) -> Cells:
        return cls.encoded(pc.dictionary_encode(column.fill_null("").to_arrow()), labels, typed)

    @classmethod
    def encoded(cls, column: pa.DictionaryArray, labels: Mapping[str, str] | None = None, typed: bool = False) -> Cells:
        texts = pl.Series(column.dictionary.cast(pa.large_string()))
        codes = pl.Series(column.indices).to_numpy().astype(np.min_scalar_type(len(texts)))
        return cls(texts, codes, labels or {}, typed)

    def spread(self, values: pl.Series, rows: Ints | None = None) -> pl.Series:
        """From a value for each text to a value for each row, or for each of `rows`."""
        codes = self.codes if rows is None else self.codes.take(rows)
        if values.dtype == pl.Float64:  # NumPy is five times as fast at this
            return pl.Series(values.to_numpy().take(codes), nan_to_null=True)
        return values.gather(codes)


@dataclass(frozen=True)
class RawTable:
    name: str
    headings: list[str]
    read: Callable[[Sequence[int]], dict[int, Cells]]  # the columns at these positions
    place: Callable[[int], str]  # where a row stands in the file, such as "line 412"
    separator: str = ""
    garbled: str = ""  # advice, where the header is not text in the encoding given


class Headings:
    """Finds columns by name: as spelled or, failing that, whatever the letter case and punctuation."""

    def __init__(self, table: str, columns: Sequence[tuple[str, int]]) -> None:
        self.table = table
        self.by_key: dict[str, list[tuple[str, int]]] = {}
        for heading, position in columns:
            self.by_key.setdefault(fold_heading(heading), []).append((heading, position))

    @classmethod
    def of(cls, table: RawTable) -> Headings:
        return cls(table.name, [(heading, position) for position, heading in enumerate(table.headings)])

    def find(self, spellings: Sequence[str]) -> int | None:
        for spelling in spellings:
            alike = self.by_key.get(fold_heading(spelling), [])
            matches = [column for column in alike if column[0] == spelling] or alike
            if len(matches) > 1:
                columns = listed(f"{heading} (column {position + 1})" for heading, position in matches)
                raise InputError(f"{self.table}: {spelling} could be {columns}.\nRename or delete one of them.")
            if matches:
                return matches[0][1]
        return None


def header_row(rows: Sequence[Sequence[str]], expected: Collection[str]) -> tuple[int, tuple[int, int]]:
    """Which of the first rows is the header, and how sure that is: (expected headings in it, filled cells).

    It is the row with the most expected headings or, with none, the first that is about as full as the fullest.
    """
    keys = {fold_heading(name) for name in expected}
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    fullest = max(filled, default=0)
    scores = [len(keys.intersection(map(fold_heading, set(row)))) if keys else 0 for row in rows]
    if max(scores, default=0):
        row = scores.index(max(scores))
    else:
        row = next((row for row, count in enumerate(filled) if count > 0.75 * fullest), 0)
    return row, (scores[row], filled[row]) if rows else (0, 0)
