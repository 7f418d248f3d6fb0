"""Forecasting far ahead with a model that looks one year ahead."""

from collections.abc import Callable

import numpy as np

from dementia_kit.arrays import Floats
from dementia_kit.models import Forecast, Panel, Queries

_MOST_YEARS = 30


def _a_year_on(panel: Panel, scores: Floats | None) -> Panel:
    """Each record with one more visit, at which only static values and any `scores` are known."""
    last, after = panel.ends, panel.ends + 1
    values = np.where(panel.layout.static, panel.values[last], np.nan)
    if scores is not None:
        values[:, panel.layout.targets] = scores
    return Panel(
        panel.layout,
        np.insert(panel.person, after, np.arange(panel.people)),
        np.insert(panel.years, after, panel.years[last] + 1),
        np.insert(panel.age, after, panel.age[last] + 1 / panel.layout.age_unit),
        np.insert(panel.status, after, -1),
        np.insert(panel.values, after, values, axis=0),
        panel.died,
        panel.followed,
    )


def roll_out(
    forecast: Callable[[Panel, Queries], Forecast], panel: Panel, queries: Queries, feed_back: bool
) -> Forecast:
    """Step on from each origin a year at a time, and interpolate. Under a year, the first step stands."""
    origins, record = np.unique(queries.origin, return_inverse=True)
    place = queries.horizon.clip(1, _MOST_YEARS) - 1
    records, steps = panel.up_to(origins), []
    for _ in range(int(np.ceil(place.max())) + 1):
        steps.append(forecast(records, Queries(records.ends, np.ones(records.people))))
        records = _a_year_on(records, steps[-1].values if feed_back else None)

    def between(years: list[Floats]) -> Floats:
        path, share = np.stack(years), (place % 1)[:, None]
        return (1 - share) * path[place.astype(int), record] + share * path[np.ceil(place).astype(int), record]  # type: ignore[no-any-return]

    stepped = Forecast.combine(steps, between)
    return Forecast(stepped.status, stepped.values, None if stepped.risk is None else forecast(panel, queries).risk)
