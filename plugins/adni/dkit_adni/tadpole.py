"""The metrics of the TADPOLE challenge (Marinescu et al. 2018). Statuses are numbers that index `chances`' columns."""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

import dementia_kit

Array = NDArray[np.float64]


def _present(actual: NDArray[np.int64]) -> NDArray[np.int64]:
    if len(statuses := np.unique(actual)) < 2:
        raise dementia_kit.InputError("Expected people of at least two statuses.")
    return statuses


def mauc(actual: NDArray[np.int64], chances: Array) -> float:
    """The mean over pairs of statuses of the AUC among people with either. Ties count half."""
    areas = []
    for one, other in permutations(_present(actual), 2):
        cases, controls = chances[actual == one, one], np.sort(chances[actual == other, one])
        below = np.searchsorted(controls, cases, "left") + np.searchsorted(controls, cases, "right")
        areas.append(below.mean() / 2 / len(controls))
    return float(np.mean(areas))


def bca(actual: NDArray[np.int64], chances: Array) -> float:
    """The mean over statuses of one-vs-rest (sensitivity + specificity) / 2. It is not mean recall."""
    said = chances.argmax(axis=1)
    return float(
        np.mean(
            [
                ((said[actual == one] == one).mean() + (said[actual != one] != one).mean()) / 2
                for one in _present(actual)
            ]
        )
    )


def wes(actual: Array, forecast: Array, low: Array, high: Array) -> float:
    """The absolute error, weighted by one over the interval's width. TADPOLE uses 50% intervals."""
    seen = ~np.isnan(actual)
    return float(np.average(np.abs(forecast - actual)[seen], weights=1 / np.maximum(high - low, 1e-12)[seen]))


def cpa(actual: Array, low: Array, high: Array, level: float = 0.5) -> float:
    """How far coverage is from the intervals' `level`. dementia-kit's own intervals have the level 0.9."""
    return float(abs(((low <= actual) & (actual <= high))[~np.isnan(actual)].mean() - level))
