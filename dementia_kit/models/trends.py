"""A shrunken level and slope for each person and column: the linear mixed model, fitted by EM.

y = level + slope·t + noise, with (level, slope) ~ N(B c, G), where c is known at the first visit.
"""

import numpy as np

from dementia_kit.arrays import Floats, Ints
from dementia_kit.models import Panel, State
from dementia_kit.models.summaries import running_sum

_ROUNDS = 50
ENOUGH_PEOPLE = 4000
_LIMIT = 10  # standard deviations


def _covariates(panel: Panel) -> Floats:
    first = panel.starts
    statuses = panel.status[first, None] == np.arange(1, panel.layout.levels)
    known = np.column_stack([panel.age[first], statuses, panel.values[first][:, panel.layout.static]])
    return np.column_stack([np.ones(panel.people), np.nan_to_num(known).clip(-_LIMIT, _LIMIT)])


def _terms(panel: Panel, values: Floats) -> list[Floats]:
    """What each observation adds to Z'Z and Z'y: 1, t, t², y and t·y."""
    seen, years, values = ~np.isnan(values), panel.years[:, None], np.nan_to_num(values).clip(-_LIMIT, _LIMIT)
    return [seen * 1.0, seen * years, seen * years**2, values * 1.0, values * years]


def _posterior(state: State, prior: Floats, sums: list[Floats]) -> tuple[Floats, Floats, list[Floats]]:
    """Level, slope and their covariance (level, both, slope), given the prior mean [2, row, column]."""
    count, t, tt, y, ty = (term / state["noise"] for term in sums)
    (g00, g01), (_, g11) = np.linalg.inv(state["spread"]).transpose(1, 2, 0)
    a, b, c = g00 + count, g01 + t, g11 + tt
    scale = 1 / (a * c - b * b)
    u, v = g00 * prior[0] + g01 * prior[1] + y, g01 * prior[0] + g11 * prior[1] + ty
    return (c * u - b * v) * scale, (a * v - b * u) * scale, [c * scale, -b * scale, a * scale]


def fit_trends(panel: Panel, values: Floats) -> State:
    known, terms, columns = _covariates(panel), _terms(panel, values), values.shape[1]
    sums = [np.add.reduceat(term, panel.starts) for term in terms]
    count, t, tt, y, ty = sums
    squares = (terms[3] ** 2).sum(axis=0)
    ridge = np.diag([1e-6] + [1.0] * (known.shape[1] - 1))
    regress = np.linalg.solve(known.T @ known + ridge, known.T)
    start = np.diag([0.5, 0.005])
    state = {
        "effects": np.zeros((2, known.shape[1], columns)),
        "spread": np.tile(start, (columns, 1, 1)),
        "noise": np.full(columns, 0.2),
    }
    for _ in range(_ROUNDS):
        level, slope, (p00, p01, p11) = _posterior(state, known @ state["effects"], sums)
        effects = regress @ np.stack([level, slope])
        u, v = np.stack([level, slope]) - known @ effects
        g00, g01, g11 = ((own + doubt).mean(axis=0) for own, doubt in ((u * u, p00), (u * v, p01), (v * v, p11)))
        fitted = count * (level**2 + p00) + 2 * t * (level * slope + p01) + tt * (slope**2 + p11)
        misses = squares + (fitted - 2 * (level * y + slope * ty)).sum(axis=0)
        state = {
            "effects": effects,
            "spread": np.array([[g00, g01], [g01, g11]]).transpose(2, 0, 1) + 1e-6 * np.eye(2),
            "noise": np.maximum(misses, 0) / np.maximum(count.sum(axis=0), 1) + 1e-6,
        }
    return state


def of_columns(state: State, columns: Ints) -> State:
    """Each column is fitted alone, so this is the fit of those columns."""
    return {
        "effects": state["effects"][..., columns],
        "spread": state["spread"][columns],
        "noise": state["noise"][columns],
    }


def trends_at(state: State, panel: Panel, values: Floats, rows: Ints) -> tuple[Floats, Floats]:
    """The level at each of these visits and the slope a year, from that visit and earlier ones."""
    sums = np.split(running_sum(panel, np.hstack(_terms(panel, values)))[rows], 5, axis=1)
    level, slope, _ = _posterior(state, _covariates(panel)[panel.person[rows]] @ state["effects"], sums)
    return level + slope * panel.years[rows, None], slope
