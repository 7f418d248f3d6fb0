"""Casting a column of text by its description, and keeping account of what would not cast."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from dementia_kit.errors import InputError, listed
from dementia_kit.outputs import FORMULA
from dementia_kit.sources import numbers
from dementia_kit.sources.cells import Cells
from dementia_kit.sources.dates import parse_dates
from dementia_kit.sources.description import Column, Reading, Repairs, Time
from dementia_kit.sources.spelling import MISSING, NO_NUMBER, UNKNOWN, fold, tidy


@dataclass
class Findings:
    """Faults stop the build, all in one message. Notes are stored with the cohort."""

    faults: dict[str, list[str]] = field(default_factory=dict)  # by the advice that resolves them
    notes: list[str] = field(default_factory=list)

    def fault(self, found: str, advice: str) -> None:
        self.faults.setdefault(advice, []).append(found)

    def raise_faults(self) -> None:
        if self.faults:
            raise InputError("\n".join("\n".join([*found, advice]) for advice, found in self.faults.items()))


def like_it(count: int) -> str:
    return f" ({count - 1:,} more like it)" if count > 1 else ""


@dataclass(frozen=True)
class Caster:
    """Casts the columns of one table."""

    place: Callable[[int], str]  # "visits.csv, line 412"
    findings: Findings
    reading: Reading = field(default_factory=Reading)
    repairs: Repairs = field(default_factory=Repairs)
    source: str = "the source"
    marks: frozenset[numbers.Mark] = frozenset()  # the decimal marks that the table as a whole shows
    separator: str = ""

    def meanings(self, heading: str, cells: Cells, spec: Column) -> pl.Series:
        """The value of each distinct text."""
        if isinstance(spec, Time) and spec.unit == "date":
            return self._dates(heading, cells, spec)
        return (self._categories if spec.kind == "category" else self._numbers)(heading, cells, spec)

    def cast(self, heading: str, cells: Cells, spec: Column) -> pl.Series:
        return cells.spread(self.meanings(heading, cells, spec))

    def ids(self, heading: str, cells: Cells) -> pl.Series:
        """Ids as typed, so that 007, 7 and 7.0 are three people."""
        ids = cells.texts.str.normalize("NFC").str.strip_chars().str.strip_chars("\0\ufeff\u200b")
        if self.separator:  # a CSV of ours guards text that looks like a formula with an apostrophe
            ids = ids.zip_with(~ids.str.contains("^'" + FORMULA.removeprefix("^")), ids.str.slice(1))
        rounded = ids.str.contains(r"^\d(\.\d+)?[eE]\+\d+$")
        advice = "A spreadsheet has rounded these ids. Export the file again with that column as text."
        self._fault(heading, cells, rounded, "an id with all its digits", advice)
        return cells.spread(ids.set(ids.str.to_lowercase().is_in(MISSING), None))

    def _fault(self, heading: str, cells: Cells, wrong: Sequence[bool] | pl.Series, expected: str, advice: str) -> None:
        rows = np.flatnonzero(np.asarray(wrong, bool)[cells.codes]) if np.asarray(wrong).any() else np.zeros(0, int)
        if len(rows):
            text = cells.texts[int(cells.codes[rows[0]])].strip()[:60]
            shown = text if re.fullmatch(r"[\d.+-]+", text) else repr(text)
            found = (
                f"{self.place(int(rows[0]))}, column {heading}: found {shown}, expected {expected}{like_it(len(rows))}."
            )
            self.findings.fault(found, advice)

    def _outside(
        self, heading: str, cells: Cells, values: pl.Series, outside: pl.Series, spec: Column, expected: str
    ) -> pl.Series:
        """Apply the rule for values outside their range or levels."""
        if not outside.any():
            return values
        count = int(outside.to_numpy()[cells.codes].sum())
        if self.repairs.out_of_range == "missing" or not spec.strict:
            self.findings.notes.append(f"{heading}: {count:,} values that were not {expected} were read as missing.")
            return values.set(outside, None)
        real = "mend its `range`" if spec.kind == "number" else "add it to `levels` or `spellings`"
        advice = (
            f'If such a value means "not tested", add it to `missing` for that column in {self.source}; '
            f"if it is real, {real}.\nTo read all such values as missing, pass --out-of-range missing."
        )
        self._fault(heading, cells, outside, expected, advice)
        return values

    def _mark(self, heading: str, cells: Cells) -> numbers.Mark:
        if cells.typed:
            return "point"
        if self.reading.decimal:
            return self.reading.decimal
        shown = self.marks if len(self.marks) < 2 else numbers.marks_shown([cells])
        if len(shown) == 1:
            return next(iter(shown))
        advice = "The file does not show which mark is the decimal one. Pass --decimal point or --decimal comma."
        self._fault(heading, cells, numbers.open_to_doubt(cells.texts, self.separator), "one clear reading", advice)
        return "point"

    def _numbers(self, heading: str, cells: Cells, spec: Column) -> pl.Series:
        values = numbers.parse_numbers(cells.texts, self._mark(heading, cells))
        blank = NO_NUMBER | {fold(code) for code in spec.missing if isinstance(code, str)}
        words = cells.texts.filter(values.is_null())
        if strays := [word for word in words if fold(word) not in blank]:
            advice = (
                'Mend such a cell or, if it means "not tested", '
                f"add it to `missing` for that column in {self.source}.\n"
                'A column of words needs kind = "category". Delete any row of units or totals.'
            )
            self._fault(heading, cells, cells.texts.is_in(strays), "a number", advice)
        codes = pl.Series([str(code) for code in spec.missing], dtype=pl.String).cast(pl.Float64, strict=False)
        number = values.to_numpy() + 0.0  # -0.0 is 0
        number = np.where(np.isin(number, codes.to_numpy()), np.nan, number)
        if spec.flags:
            number = np.where(np.isnan(number), np.nan, np.isin(number, spec.flags))
        values = pl.Series(number, nan_to_null=True)
        if not spec.range:
            return values
        outside = pl.Series((number < spec.range[0]) | (number > spec.range[1]))
        return self._outside(heading, cells, values, outside, spec, "{:g} to {:g}".format(*spec.range))

    def _categories(self, heading: str, cells: Cells, spec: Column) -> pl.Series:
        levels = {fold(word): level for level in spec.levels for word in (level, *spec.spellings.get(level, ()))}
        codes = {fold(str(code)) for code in spec.missing}
        blank = MISSING | UNKNOWN if levels else MISSING

        def meaning(text: str) -> str | None:
            label = cells.labels.get(text, text)
            if fold(text) in codes or fold(label) in codes:
                return None
            known = levels.get(fold(label)) or levels.get(fold(text))
            return known or (None if fold(label) in blank else tidy(label))

        values = pl.Series([meaning(text) for text in cells.texts], dtype=pl.String)
        if not levels:
            return values
        outside = ~values.is_in(spec.levels).fill_null(True)
        return self._outside(heading, cells, values, outside, spec, f"one of {listed(spec.levels)}")

    def _dates(self, heading: str, cells: Cells, spec: Column) -> pl.Series:
        blank = NO_NUMBER | {fold(str(code)) for code in spec.missing}
        texts = ["" if fold(text) in blank else text for text in cells.texts]
        days, ambiguous = parse_dates(texts, self.reading.date_order)
        advice = "Such a date can be read in more than one way. Pass --date-order dmy, mdy or ymd."
        self._fault(heading, cells, ambiguous, "one clear reading", advice)
        unread = [bool(text) and day is None for text, day in zip(texts, days, strict=True)]
        advice = 'Write dates in one order, such as 2015-04-03. For a count of days, give the time unit = "days".'
        self._fault(heading, cells, unread, "a date like the column's others", advice)
        return pl.Series(days, dtype=pl.Date)


def one_spelling(categories: pl.Series) -> pl.Series:
    """Each category in its commonest spelling, so that "M" and "m" are one."""
    counts = Counter(dict(categories.drop_nulls().rename("text").value_counts().rows()))
    usual = {fold(text): text for text in sorted(counts, key=lambda text: (counts[text], text))}
    if len(usual) == len(counts):
        return categories
    return categories.replace({text: usual[fold(text)] for text in counts})
