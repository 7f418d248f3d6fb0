"""Guessing the role of each column of an undescribed table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from dementia_kit.sources.profiling import Profile

_ID = r"\b(id|rid|ptid|pid|subject|subj|patient|participant|person)\b|id$|환자|번호"
_AGE = r"\bage\b|^[a-z]{0,4}age$|나이|연령"
_UNITS = {
    "days": r"\bdays?\b|delay|dys$",
    "weeks": r"\bweeks?\b",
    "months": r"\bmonths?\b|개월",
    "years": r"\b(years?|yrs?|time|wave)\b",
}
_STATUS = r"\b(dx|diagnosis|status|cdr|stage)\b|진단"
_OUTCOME = (
    r"death|died|dead|surv|futime|follow|status|event|censor|outcome|group|conver|"
    r"progress|last|final|ever|onset|dem\b|autops|사망"
)
_KNOWN_AT_ENTRY = (
    r"\b(sex|gender|male|female|m f|edu\w*|school\w*|apoe\w*|race|ethnic\w*|hand\w*|ses|trt|treatment|arm)\b|성별|교육"
)
_BOOKKEEPING = r"^(visit|viscode|visit (no|number|code)|wave|row|index|unnamed.*|x|)$"
_SITE = r"\b(site|cent(er|re)|hospital)\b|병원"


def _first(columns: Sequence[Profile], pattern: str) -> Profile | None:
    return next((column for column in columns if column.named(pattern)), None)


def guess_person(columns: Sequence[Profile]) -> Profile:
    """A column that is named like an id, with repeats if there is one. Failing that, the first."""
    named = [column for column in columns if column.named(_ID) and column.kind != "empty"]
    return next((column for column in named if column.values.drop_nulls().is_duplicated().any()), (named or columns)[0])


@dataclass(frozen=True)
class Guesses:
    columns: Sequence[Profile]  # all but the person's
    person: pl.Series

    @cached_property
    def _ids(self) -> pl.Series:
        """Each row's person as a number, null where it has none."""
        return self.person.rank("dense")

    @cached_property
    def _changing(self) -> set[Profile]:
        """The columns that differ between two of someone's visits."""
        rows = self._ids.arg_sort(nulls_last=True).head(self._ids.count())
        ids, changing = self._ids.gather(rows), set()
        for column in self.columns:
            values = column.values.gather(rows)
            people, values = ids.filter(values.is_not_null()), values.drop_nulls()
            if ((people[1:] == people[:-1]) & (values[1:] != values[:-1])).any():
                changing.add(column)
        return changing

    def changes(self, column: Profile) -> bool:
        return column in self._changing

    def _tells_visits_apart(self, column: Profile) -> bool:
        table = pl.DataFrame({"person": self._ids, "value": column.values}).drop_nulls()
        return table.n_unique() > 0.98 * table.height and table.height > 0.8 * self.person.count()

    @cached_property
    def age(self) -> Profile | None:
        ages = [
            column
            for column in self.columns
            if column.kind == "number" and column.named(_AGE) and not column.named("stage|" + _OUTCOME)
        ]
        return next((column for column in ages if self.changes(column)), ages[0] if ages else None)

    @cached_property
    def time(self) -> tuple[Profile, str] | None:
        """The column and its unit."""
        found = [(column, "date") for column in self.columns if column.kind == "date"]
        found += [
            (column, unit)
            for unit, name in _UNITS.items()
            for column in self.columns
            if column.kind == "number" and column.named(name)
        ]
        found += [(self.age, "years")] if self.age else []
        return next((one for one in found if self.changes(one[0]) and self._tells_visits_apart(one[0])), None)

    @cached_property
    def status(self) -> Profile | None:
        return _first([column for column in self.columns if self.changes(column) and len(column.seen) <= 8], _STATUS)

    @cached_property
    def site(self) -> Profile | None:
        return _first(self.columns, _SITE)

    def _tracks_follow_up(self, column: Profile) -> bool:
        if not self.time or column.kind not in ("number", "date"):
            return False
        table = pl.DataFrame(
            {"person": self._ids, "value": column.values.to_physical(), "time": self.time[0].values.to_physical()}
        ).drop_nulls()
        people = table.group_by("person").agg(pl.col("value").first(), span=pl.col("time").max() - pl.col("time").min())
        return people.height >= 20 and bool(
            np.abs(people.select(pl.corr("value", "span", method="spearman")).item() or 0) > 0.5
        )

    def doubt(self, column: Profile) -> tuple[bool, str] | None:
        """Whether a column looks as if it tells the future, and why it should stay out of the inputs until checked."""
        if not self.changes(column):
            if self._tracks_follow_up(column):
                return True, "It never changes, and tracks how long people were followed. Does it tell the future?"
            if column.named(_OUTCOME):
                return True, "It never changes, and is named like an outcome. Does it tell the future?"
        elif column.named(r"\b(next|future|final|until|to (death|event|onset))\b"):
            return True, "It is named like something later. Does it tell the future?"
        if column.kind not in ("number", "category") or len(column.seen) < 2:
            return False, "It is neither a measure nor a category that varies."
        if column.named(_BOOKKEEPING) or column.named(_ID) or column.named(r"^age\b"):
            return False, "It looks like bookkeeping."
        if not self.changes(column) and not column.named(_KNOWN_AT_ENTRY):
            return False, "It never changes. Was it known at the first visit?"
        return None
