"""Weighing a model's members and calibrating its probabilities, from out-of-fold forecasts."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from dementia_kit.arrays import Floats, Ints

_TINY = 1e-9
_EQUAL_WEIGHTS_PRIOR = 10  # in people
_CALIBRATED_PRIOR = 40


def mean_log_loss(chances: Floats, actual: Ints) -> float:
    return -float(np.log(chances[np.arange(len(actual)), actual] + _TINY).mean())


def member_weights(members: Floats, loss: Callable[[Floats], float], people: int) -> Floats:
    """Weights for the first axis that sum to 1 and lower the loss, held nearer to equal the fewer the people."""
    equal = np.full(len(members), 1 / len(members))
    if len(members) == 1 or not members[0].size:
        return equal
    start = loss(np.tensordot(equal, members, 1)) + _TINY

    def objective(logits: Floats) -> float:
        weights = softmax(logits)
        spread = float(((weights - equal) ** 2).sum())
        return 100 * (loss(np.tensordot(weights, members, 1)) / start + _EQUAL_WEIGHTS_PRIOR / people * spread)

    return softmax(minimize(objective, 0 * equal, method="L-BFGS-B", options={"maxiter": 15, "eps": 1e-4}).x)  # type: ignore[no-any-return]


def calibrated(chances: Floats, correction: Floats) -> Floats:
    """softmax((1 + c[0])·log p + c[1:]). A correction of zeros changes nothing."""
    return softmax((1 + correction[0]) * np.log(chances + _TINY, dtype=float) + correction[1:], axis=1)  # type: ignore[no-any-return]


def fit_correction(chances: Floats, actual: Ints, people: int) -> Floats:
    logs, hits = np.log(chances + _TINY, dtype=float), actual[:, None] == np.arange(chances.shape[1])
    prior = _CALIBRATED_PRIOR / people * np.append(1, np.full(chances.shape[1], 0.25))
    if not len(actual):
        return 0 * prior

    def objective(correction: Floats) -> tuple[float, Floats]:
        fitted = log_softmax((1 + correction[0]) * logs + correction[1:], axis=1)
        misses = np.exp(fitted) - hits
        gradient = np.append((misses * logs).sum(axis=1).mean(), misses.mean(axis=0))
        return -fitted[hits].mean() + prior @ correction**2 / 2, gradient + prior * correction

    bounds = [(-0.95, 5)] + [(-10, 10)] * chances.shape[1]
    return minimize(objective, 0 * prior, jac=True, method="L-BFGS-B", bounds=bounds).x  # type: ignore[no-any-return]
