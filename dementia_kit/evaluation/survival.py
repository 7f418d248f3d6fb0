"""Scoring risks when follow-up is cut short. An event is 0 for censored, 1 for the one forecast, 2 for a rival."""

import numpy as np

from dementia_kit.arrays import Floats, Ints
from dementia_kit.evaluation.bootstrap import Sample
from dementia_kit.evaluation.metrics import auc

EDGES = (0, 0.5, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 100)  # years; hazards are constant between them
CAUSES = 3  # onset, death before onset, death


def censoring_weights(time: Floats, event: Ints, horizon: float) -> Floats:
    """One over the chance of still being followed, by Kaplan-Meier; 0 for people lost before the horizon.

    Events come before censoring at the same time, so the weighted share of events is Aalen and Johansen's estimate.
    """
    times, place = np.unique(time, return_inverse=True)
    leaving, lost = np.bincount(place), np.bincount(place, event == 0)
    at_risk = len(time) - leaving.cumsum() + lost
    followed = np.append(1, np.cumprod(1 - lost / np.maximum(at_risk, 1)))
    chance = followed[np.searchsorted(times, np.minimum(time, horizon), side="left")]
    return np.where((event > 0) | (time >= horizon), 1 / np.maximum(chance, 1e-12), 0)  # type: ignore[no-any-return]


def risk_metrics(sample: Sample, time: Floats, event: Ints, risk: Floats, horizon: float) -> dict[str, Floats]:
    weights, case = censoring_weights(time, event, horizon), (event == 1) & (time <= horizon)
    brier, observed, total, mean = sample.means(weights * (case - risk) ** 2, weights * case, weights, risk)
    return {
        "auc": auc(sample, case, risk, weights),
        "brier": brier / total,
        "observed": observed / total,
        "mean_risk": mean,
    }
