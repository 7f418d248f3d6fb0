"""What the columns of an undescribed table hold."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import polars as pl

from dementia_kit.sources import numbers
from dementia_kit.sources.cells import Cells
from dementia_kit.sources.dates import parse_dates
from dementia_kit.sources.spelling import NO_NUMBER, fold, tidy

_USUAL_CODES = (
    -9999,
    -999,
    -99,
    -9,
    -8,
    -7,
    -4,
    -1,
    9,
    77,
    88,
    95,
    96,
    97,
    98,
    99,
    777,
    888,
    995,
    996,
    997,
    998,
    999,
    8888,
    9999,
)
_MOST_LEVELS = 20


@dataclass(frozen=True, eq=False)
class Profile:
    heading: str
    kind: Literal["number", "date", "category", "text", "empty"]
    values: pl.Series  # null where missing
    codes: tuple[float | str, ...] = ()  # values that probably mean "missing"

    def named(self, pattern: str) -> bool:
        """Whether the heading, split into lower-case words, matches."""
        words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", self.heading).strip().lower()
        return re.search(pattern, words) is not None

    @cached_property
    def seen(self) -> pl.Series:
        """Its distinct values, in order."""
        return self.values.unique().drop_nulls().sort()

    def summary(self) -> str:
        if self.kind == "number":
            return f"{self.seen[0]:g} to {self.seen[-1]:g}"
        return ", ".join(self.seen)[:60] if self.kind == "category" else ""


def _likely_codes(values: pl.Series) -> tuple[float, ...]:
    """Usual codes that stand well apart from the column's other values."""
    distinct = values.drop_nulls().unique().to_numpy()
    real = [value for value in distinct if value not in _USUAL_CODES]
    if len(real) < 2:
        return ()
    low, high = min(real), max(real)
    apart = [
        code
        for code in _USUAL_CODES
        if code in distinct
        and (code > high + max(high - low, 4) / 2 or code < low - (high - low) / 2 or code < 0 <= low)
    ]
    return tuple(apart)


def profile(heading: str, cells: Cells, mark: numbers.Mark) -> Profile:
    texts = pl.Series([None if fold(text) in NO_NUMBER else tidy(text) for text in cells.texts], dtype=pl.String)
    if not texts.is_not_null().to_numpy().take(cells.codes).any():
        return Profile(heading, "empty", pl.Series(dtype=pl.Boolean).clear(len(cells.codes)))
    if all(parse_dates(texts.drop_nulls()[:50].to_list(), None)[0]):
        return Profile(
            heading,
            "date",
            cells.spread(pl.Series(parse_dates(texts.fill_null("").to_list(), None)[0], dtype=pl.Date)),
        )
    values = numbers.parse_numbers(cells.texts, "point" if cells.typed else mark)
    words = texts.filter(values.is_null()).drop_nulls()
    if not len(words) or (len(words) <= 3 and values.count() > 3 * len(words)):
        codes = _likely_codes(values)
        values = values.set(values.is_in([float(code) for code in codes]).fill_null(False), None)
        return Profile(heading, "number", cells.spread(values), (*codes, *words))
    return Profile(heading, "category" if texts.n_unique() <= _MOST_LEVELS else "text", cells.spread(texts))
