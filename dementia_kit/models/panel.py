"""People's visits as arrays: what every model is fitted on, and forecasts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dementia_kit.arrays import Bools, Floats, Ints

_BY_VISIT = ("years", "age", "status", "values")
_BY_PERSON = ("died", "followed")


@dataclass(frozen=True)
class Layout:
    """What a panel's columns mean."""

    variables: tuple[str, ...]  # of each column; a category has a column for each level
    static: Bools  # for each column
    targets: Ints  # the columns to forecast
    groups: tuple[str, ...]  # the family of each target
    levels: int  # the number of statuses, 0 without a status
    onset: Bools  # for each status
    deaths: bool  # whether deaths are recorded
    age_unit: float  # years in one unit of `age`

    @property
    def has_risk(self) -> bool:
        return self.deaths or bool(self.onset.any())


@dataclass(frozen=True)
class Queries:
    """What holds `horizon` years after the visit in row `origin`? No later visit may affect the answer."""

    origin: Ints
    horizon: Floats

    def __len__(self) -> int:
        return len(self.origin)

    def __getitem__(self, chosen: Any) -> Any:
        return type(self)(*(array[chosen] for array in vars(self).values()))


@dataclass(frozen=True)
class Pairs(Queries):
    """Queries that a later visit, in row `target`, answers."""

    target: Ints


def ranges(starts: Ints, counts: Ints) -> Ints:
    """start, start + 1, ... for each start and its count, end to end."""
    return np.arange(counts.sum()) + np.repeat(starts - (counts.cumsum() - counts), counts)  # type: ignore[no-any-return]


def cells_at(values: Floats, rows: Ints) -> Floats:
    """Each column's values at its own rows, and NaN where the row is -1."""
    return np.where(rows >= 0, np.take_along_axis(values, rows, 0), np.nan)


@dataclass(frozen=True)
class Panel:
    """One row a visit, sorted by person and time."""

    layout: Layout
    person: Ints  # 0, 1, 2, ...
    years: Floats  # since the person's first visit
    age: Floats  # a z-score, or NaN
    status: Ints  # -1 where unknown
    values: Floats  # [visit, column] z-scores, NaN where unobserved
    died: Bools  # for each person: an outcome, blank when forecasting
    followed: Floats  # for each person: years to death or last contact, or NaN; blank when forecasting

    @property
    def people(self) -> int:
        return len(self.died)

    @cached_property
    def counts(self) -> Ints:
        """Each person's number of visits."""
        return np.bincount(self.person, minlength=self.people)

    @cached_property
    def starts(self) -> Ints:
        """The row of each person's first visit."""
        return self.counts.cumsum() - self.counts  # type: ignore[no-any-return]

    @cached_property
    def ends(self) -> Ints:
        """The row of each person's last visit."""
        return self.starts + self.counts - 1

    @cached_property
    def number(self) -> Ints:
        """Each visit's place in its person's record, from 0."""
        return np.arange(len(self.person)) - self.starts[self.person]  # type: ignore[no-any-return]

    @cached_property
    def later(self) -> Ints:
        """How many visits follow each visit. This is the future: an outcome, never an input."""
        return self.counts[self.person] - self.number - 1

    @cached_property
    def scores(self) -> Floats:
        """The columns to forecast."""
        return self.values[:, self.layout.targets]

    def latest(self, seen: Bools) -> Ints:
        """For each visit, the person's latest row so far at which `seen` holds, or -1. `seen` may have columns."""
        rows = np.arange(len(seen), dtype=np.int32).reshape(-1, *[1] * (seen.ndim - 1))
        found = np.maximum.accumulate(np.where(seen, rows, -1), axis=0)
        return np.where(found >= self.starts[self.person].reshape(rows.shape), found, -1)

    @cached_property
    def stage(self) -> Ints:
        """The last known status at each visit, or -1."""
        rows = self.latest(self.status >= 0)
        return np.where(rows >= 0, self.status[rows], -1)

    @cached_property
    def stages(self) -> Bools:
        """`stage`, with a column for each status."""
        return self.stage[:, None] == np.arange(self.layout.levels)

    @cached_property
    def last_scores(self) -> Floats:
        """The last observation so far of each column to forecast, or NaN."""
        return cells_at(self.scores, self.latest(~np.isnan(self.scores)))

    @cached_property
    def reached(self) -> Bools:
        """Whether the person has had an onset status by each visit."""
        return self.latest(np.append(self.layout.onset, False)[self.status]) >= 0

    def pairs(self, most: int | None = None, seed: int = 0, *, adjacent: bool = False) -> Pairs:
        """Each visit with each later one, or a sample of `most` such pairs."""
        counts = np.minimum(self.later, 1) if adjacent else self.later
        ends = counts.cumsum()
        total = int(counts.sum())
        if most is None or total <= most:
            picks = np.arange(total)
        else:
            picks = np.sort(np.random.default_rng(seed).choice(total, most, replace=False))
        origin = np.searchsorted(ends, picks, side="right")
        target = origin + 1 + picks - (ends - counts)[origin]
        return Pairs(origin, self.years[target] - self.years[origin], target)

    def records(self, people: Ints, counts: Ints | None = None) -> Panel:
        """These people, in this order and perhaps repeated, each with all their visits or the first `counts`."""
        counts = self.counts[people] if counts is None else counts
        rows = ranges(self.starts[people], counts)
        return Panel(
            self.layout,
            np.repeat(np.arange(len(people)), counts),
            *(getattr(self, name)[rows] for name in _BY_VISIT),
            *(getattr(self, name)[people] for name in _BY_PERSON),
        )

    def of_people(self, chosen: Bools) -> Panel:
        return self.records(np.flatnonzero(chosen))

    def sample(self, most: int, seed: int = 0) -> Panel:
        """At most `most` of the people."""
        return (
            self if self.people <= most else self.of_people(np.random.default_rng(seed).permutation(self.people) < most)
        )

    def up_to(self, origins: Ints) -> Panel:
        """One record for each origin, with the visits up to it."""
        return self.records(self.person[origins], self.number[origins] + 1)

    def without_outcomes(self) -> Panel:
        return replace(self, died=np.zeros(self.people, bool), followed=np.full(self.people, np.nan))

    @staticmethod
    def stack(panels: Sequence[Panel]) -> Panel:
        """The people of several panels, end to end."""
        counts = np.concatenate([panel.counts for panel in panels])
        arrays = (np.concatenate([getattr(panel, name) for panel in panels]) for name in (*_BY_VISIT, *_BY_PERSON))
        return Panel(panels[0].layout, np.repeat(np.arange(len(counts)), counts), *arrays)
