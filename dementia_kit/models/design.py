"""A person's history and a horizon as one flat row, for models that take tables."""

from dataclasses import dataclass

import numpy as np

from dementia_kit.arrays import Bools, Floats, Ints
from dementia_kit.models import Pairs, Panel, Queries, State
from dementia_kit.models.carry_forward import transitions
from dementia_kit.models.summaries import summarise
from dementia_kit.models.trends import ENOUGH_PEOPLE, fit_trends, trends_at

_LIMIT = 5  # standard deviations
_MOST_COLUMNS = 160
_SAMPLE = 20_000
_TRUST_IN_TREND = 0.7


@dataclass(frozen=True)
class Rows:
    """One row a query."""

    known: Floats  # [query, column] standardised summaries up to the origin, NaN where there is none
    first: Bools  # whether the origin is a first visit
    horizon: Floats
    age: Floats  # at the horizon
    last: Floats  # [query, target] the last value, or the person's level where there is none
    trend: Floats  # [query, target] the mixed model's forecast
    odds: Floats  # [query, level] the log share of each later status, given the last

    def __len__(self) -> int:
        return len(self.horizon)

    @property
    def start(self) -> Floats:
        """What learners forecast the change from: most of the way from the last value to the mixed model's forecast."""
        return self.last + np.float32(_TRUST_IN_TREND) * (self.trend - self.last)

    def filled(self) -> Floats:
        return np.nan_to_num(self.known).clip(-_LIMIT, _LIMIT)

    def timed(self) -> Floats:
        """The columns that depend on the horizon, each of about unit size."""
        horizon = np.minimum(self.horizon, 30)
        columns = [
            horizon / 4 - 1,
            1.5 * np.log1p(horizon) - 2,
            self.age,
            (self.trend - self.last).clip(-_LIMIT, _LIMIT) * 2,
        ]
        return np.column_stack(columns).astype(np.float32)


@dataclass(frozen=True)
class Examples:
    """Rows with what was found at their horizon."""

    rows: Rows
    status: Ints  # -1 where unknown
    change: Floats  # of each score from `rows.start`, NaN where unobserved
    people: int

    @property
    def unit(self) -> Floats:
        """Each score's mean absolute change."""
        seen = np.isfinite(self.change).sum(axis=0)
        return (np.nansum(np.abs(self.change), axis=0) / np.maximum(seen, 1) + 1e-6).astype(np.float32)  # type: ignore[no-any-return]


def _changing(panel: Panel) -> Floats:
    return panel.values[:, ~panel.layout.static].clip(-2 * _LIMIT, 2 * _LIMIT)


def _loadings(panel: Panel) -> Floats:
    """The first principal component of the changing variables: the one disease course that they share."""
    values = np.nan_to_num(_changing(panel)[:_SAMPLE]).astype(float)
    return np.linalg.eigh(values.T @ values)[1][:, -1] if values.shape[1] else np.zeros(0)


def _courses(panel: Panel, loadings: Floats) -> Floats:
    """The columns that get a level and slope: each target, the composite, and the status as a number."""
    changing = _changing(panel)
    weight = (~np.isnan(changing) * loadings**2).sum(axis=1)
    composite = np.where(
        weight > 0.2, (np.nan_to_num(changing) * loadings).sum(axis=1) / np.maximum(weight, 0.2), np.nan
    )
    composite /= np.sqrt(max(len(loadings), 1))
    return np.column_stack([panel.scores, composite, np.where(panel.status >= 0, panel.status, np.nan)]).astype(
        np.float32
    )


class Design:
    """Makes rows. Its state holds the composite, the mixed models, the table of changes and the columns' scales."""

    def __init__(self, state: State) -> None:
        self.state = state

    @classmethod
    def fit(cls, train: Panel) -> Design:
        sample = train.sample(ENOUGH_PEOPLE)
        loadings, pairs = _loadings(sample), sample.pairs(_SAMPLE)
        state = {"loadings": loadings, "trends": fit_trends(sample, _courses(sample, loadings))}
        state["odds"] = np.log(transitions(train, train.pairs(10 * _SAMPLE)))
        known = np.ma.masked_invalid(cls(state)._summaries(sample, pairs.origin)[0].astype(float))
        mean, sd = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        columns = np.flatnonzero(sd > 1e-6)
        if len(columns) > _MOST_COLUMNS:
            useful = _relevance(((known - mean) / np.maximum(sd, 1e-6)).filled(0)[:, columns], sample, pairs)
            columns = np.sort(columns[np.argsort(-useful, kind="stable")[:_MOST_COLUMNS]])
        return cls(state | {"columns": columns, "mean": mean[columns], "sd": sd[columns]})

    def _summaries(self, panel: Panel, origins: Ints) -> tuple[Floats, Floats, Floats]:
        layout, courses = panel.layout, _courses(panel, self.state["loadings"])
        level, slope = trends_at(self.state["trends"], panel, courses, origins)
        others = ~layout.static & ~np.isin(np.arange(len(layout.static)), layout.targets)
        main, rest = summarise(panel, courses, extremes=True), summarise(panel, panel.values[:, others], extremes=False)
        columns = [
            *(summary[origins] for summary in (*main.values(), rest["last"], rest["mean"], rest["change"])),
            level,
            slope,
            panel.values[origins][:, layout.static],
            panel.stages[origins],
            *(column[origins] for column in (panel.age, np.log1p(panel.years), np.log1p(panel.number))),
        ]
        return np.column_stack([column.astype(np.float32) for column in columns]), level, slope

    def rows(self, panel: Panel, queries: Queries) -> Rows:
        state, count = self.state, len(panel.layout.targets)
        origins, place = np.unique(queries.origin, return_inverse=True)
        known, level, slope = self._summaries(panel, origins)
        known = (known[:, state["columns"]] - state["mean"].astype(np.float32)) / state["sd"].astype(np.float32)
        level, slope, last = level[place, :count], slope[place, :count], panel.last_scores[queries.origin]
        return Rows(
            known[place],
            panel.number[queries.origin] == 0,
            queries.horizon,
            np.nan_to_num(panel.age[queries.origin] + queries.horizon / panel.layout.age_unit).clip(-_LIMIT, _LIMIT),
            np.where(np.isnan(last), level, last).astype(np.float32),
            (level + slope * np.minimum(queries.horizon, 30)[:, None]).astype(np.float32),
            state["odds"][panel.stage[queries.origin]].astype(np.float32),
        )

    def examples(self, panel: Panel, most: int, seed: int) -> Examples:
        pairs = panel.pairs(most, seed)
        rows, people = self.rows(panel, pairs), len(np.unique(panel.person[pairs.origin]))
        return Examples(rows, panel.status[pairs.target], panel.scores[pairs.target] - rows.start, people)


def _relevance(known: Floats, panel: Panel, pairs: Pairs) -> Floats:
    """How much each column helps a ridge regression of the outcomes."""
    outcomes = np.column_stack(
        [panel.scores[pairs.target], panel.status[pairs.target, None] == np.arange(panel.layout.levels)]
    )
    outcomes = np.ma.masked_invalid(outcomes)
    outcomes = ((outcomes - outcomes.mean(axis=0)) / (outcomes.std(axis=0) + 1e-6)).filled(0)
    weights = np.linalg.solve(known.T @ known + 0.1 * len(known) * np.eye(known.shape[1]), known.T @ outcomes)
    return np.abs(weights).max(axis=1)
