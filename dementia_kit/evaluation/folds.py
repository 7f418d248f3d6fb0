"""Splitting people, never visits."""

import numpy as np

from dementia_kit.arrays import Ints


def assign_folds(strata: Ints, count: int, seed: int) -> Ints:
    """Each person's fold. Folds differ in size by at most one, and so do their shares of each stratum."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    folds = np.empty(len(strata), np.int64)
    folds[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % count
    return folds


def whole_groups(groups: Ints, count: int) -> Ints:
    """Each person's fold, with no group in two folds. The largest groups go first, each to the emptiest fold."""
    sizes, filled = np.bincount(groups), np.zeros(count)
    folds = np.zeros(len(sizes), np.int64)
    for group in np.argsort(-sizes, kind="stable"):
        folds[group] = filled.argmin()
        filled[folds[group]] += sizes[group]
    return folds[groups]
