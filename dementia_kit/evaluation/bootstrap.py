"""Resampling people. Every statistic comes as an array: its value on the real people, then on each resample."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from dementia_kit.arrays import Floats, Ints

RESAMPLES = 200


def resample_counts(people: int, seed: int = 0, resamples: int = RESAMPLES) -> Floats:
    """How often each person is drawn [person, draw]. The first draw is everyone once."""
    draws = np.random.default_rng(seed).integers(people, size=(resamples, people))
    return np.column_stack([np.ones(people), *(np.bincount(draw, minlength=people) for draw in draws)])


@dataclass(frozen=True)
class Sample:
    """Rows that belong to people. Each person weighs 1, shared among their rows."""

    person: Ints
    counts: Floats

    @cached_property
    def rows_each(self) -> Ints:
        return np.bincount(self.person, minlength=len(self.counts))

    @cached_property
    def weights(self) -> Floats:
        return 1 / self.rows_each[self.person]

    @property
    def people(self) -> int:
        return int(np.count_nonzero(self.rows_each))

    def means(self, *values: Floats) -> Floats:
        """The mean of each array [array, draw]."""
        weighted = [self.weights, *(self.weights * one for one in values)]
        sums = np.stack([np.bincount(self.person, one, len(self.counts)) for one in weighted])
        totals = sums @ self.counts
        return totals[1:] / totals[0]  # type: ignore[no-any-return]

    def tally(self, bins: Ints, size: int, factors: Floats | float = 1) -> Floats:
        """The weight in each bin [bin, draw]."""
        cells = sparse.coo_array((self.weights * factors, (bins, self.person)), shape=(size, len(self.counts)))
        return cells.T.tocsr().T @ self.counts  # type: ignore[no-any-return]


def interval(draws: Floats) -> tuple[float, float, float]:
    """The estimate and its 95% percentile interval."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        low, high = np.nanquantile(np.where(np.isfinite(draws[1:]), draws[1:], np.nan), [0.025, 0.975])
    return float(draws[0]), float(low), float(high)
