"""90% intervals from out-of-fold errors. Each side has its own width, log-linear in what is known of the query."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from dementia_kit.arrays import Bools, Floats

COVERAGE = 0.9
_PRIOR = 3  # in people
_SOFTNESS = 0.03  # of the pinball loss's corner, in mean errors
# The least that each doubt adds to the log width, though training people may never have shown it.
_LEAST = {"horizon": 0, "one_visit": 0.02, "unmeasured": 0.3, "share_unmeasured": 0.15, "novel": 0.1}


@dataclass(frozen=True)
class Doubts:
    """What makes a forecast of one variable more or less sure."""

    horizon: Floats
    one_visit: Bools
    unmeasured: Bools  # this variable has never been measured
    share_unmeasured: Floats  # of all inputs
    novel: Bools  # the visit has a category that training lacked
    level: Floats  # the forecast, as a z-score
    statuses: Bools  # [query, status] at the origin

    def columns(self) -> Floats:
        level, horizon = self.level.clip(-4, 4), np.log1p(self.horizon) - 1.3
        doubts = [horizon, self.one_visit, self.unmeasured, self.share_unmeasured, self.novel]
        return np.column_stack(
            [np.ones(len(level)), *doubts, level, level**2 / 2, self.statuses * 1.0, self.statuses * horizon[:, None]]
        )


def _side(columns: Floats, errors: Floats, people: int) -> Floats:
    """The coefficients of the log of the errors' upper quantile."""
    quantile, prior = (1 + COVERAGE) / 2, np.append(0, np.full(columns.shape[1] - 1, _PRIOR / people))

    def objective(theta: Floats) -> tuple[float, Floats]:
        width = np.exp((columns @ theta).clip(-20, 20))
        over = (errors - width) / _SOFTNESS
        loss = (1 - quantile) * width + _SOFTNESS * np.logaddexp(0, over)
        gradient = columns.T @ ((1 - quantile - expit(over)) * width) / len(errors)
        return loss.mean() + prior @ theta**2 / 2, gradient + prior * theta

    start = np.zeros(columns.shape[1])
    start[0] = 0.8
    bounds = [(-5, 5), *((least, 3) for least in _LEAST.values())]
    bounds += [(-3, 3)] * (len(start) - len(bounds))
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}).x  # type: ignore[no-any-return]


def widths(doubts: Doubts, coefficients: Floats) -> Floats:
    """How far the interval reaches [query, below and above]."""
    return np.exp((doubts.columns() @ coefficients).clip(-30, 20))  # type: ignore[no-any-return]


def fit_widths(doubts: Doubts, errors: Floats, people: int) -> Floats:
    """From observed less forecast values, NaN where unobserved. Both sides are then scaled until 90% are covered."""
    seen = ~np.isnan(errors)
    columns, errors = doubts.columns()[seen], errors[seen].astype(float)
    if not len(errors):  # nothing is known but the variable's spread
        return np.outer(np.append(np.log(1.645), np.zeros(columns.shape[1] - 1)), np.ones(2))
    unit = np.abs(errors).mean() + 1e-6
    coefficients = np.column_stack([_side(columns, sign * errors / unit, people) for sign in (-1, 1)])
    needed = (errors[:, None] * [-1, 1] / np.exp(columns @ coefficients)).max(axis=1)
    coefficients[0] += np.log(max(np.quantile(needed, min(COVERAGE * (1 + 1 / people), 1)), 0.05 * unit))
    return coefficients
