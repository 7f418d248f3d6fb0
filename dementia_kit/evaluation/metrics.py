"""Metrics of status and of values, averaged within each person and then across people."""

import numpy as np

from dementia_kit.arrays import Bools, Floats, Ints
from dementia_kit.evaluation.bootstrap import Sample

HIGHER_IS_BETTER = ("auc", "balanced_accuracy", "r2", "r2_change")
_RANKS = 512  # resamples group scores into this many ranks; the estimate itself is exact
_LEAST_CHANCE = 1e-15


def _area(cases: Floats, controls: Floats) -> Floats:
    """The AUC from the weights of cases and controls at each rank."""
    below = controls.cumsum(axis=0) - controls / 2
    return (cases * below).sum(axis=0) / (cases.sum(axis=0) * controls.sum(axis=0))


def auc(sample: Sample, case: Bools, score: Floats, factors: Floats | float = 1) -> Floats:
    ranks = np.unique(score, return_inverse=True)[1]
    count = int(ranks.max()) + 1
    size = min(count, _RANKS)
    tallies = sample.tally(ranks * size // count + size * case, 2 * size, factors)
    draws, weights = _area(tallies[size:], tallies[:size]), sample.weights * factors
    draws[0] = _area(*(np.bincount(ranks, weights * side).astype(float) for side in (case, ~case)))
    return draws


def _mean_where_defined(draws: Floats) -> Floats:
    return np.nansum(draws, axis=0) / np.isfinite(draws).sum(axis=0)  # type: ignore[no-any-return]


def status_metrics(sample: Sample, actual: Ints, chances: Floats) -> dict[str, Floats]:
    """AUC is one-vs-rest, and balanced accuracy is recall, each averaged over the statuses that occur."""
    levels = chances.shape[1]
    hits = actual[:, None] == np.arange(levels)
    brier, loss = sample.means(((chances - hits) ** 2).sum(axis=1), -np.log(np.maximum(chances[hits], _LEAST_CHANCE)))
    tallies = sample.tally(actual + levels * (chances.argmax(axis=1) == actual), 2 * levels)
    areas = [auc(sample, hits[:, level], chances[:, level]) for level in np.flatnonzero(hits.any(axis=0))]
    return {
        "auc": _mean_where_defined(np.stack(areas)),
        "balanced_accuracy": _mean_where_defined(tallies[levels:] / (tallies[levels:] + tallies[:levels])),
        "brier": brier,
        "log_loss": loss,
    }


def value_metrics(sample: Sample, actual: Floats, forecast: Floats, last: Floats) -> dict[str, Floats]:
    """R² of change asks how much of the move from the last value was foreseen, which persistence cannot fake."""
    miss, centred, change = forecast - actual, actual - actual[0], actual - last
    mae, mse, mean, square, moved, moved_square = sample.means(
        abs(miss), miss**2, centred, centred**2, change, change**2
    )
    return {
        "mae": mae,
        "rmse": mse**0.5,
        "r2": 1 - mse / (square - mean**2),
        "r2_change": 1 - mse / (moved_square - moved**2),
    }
