"""What drives a model's forecasts, and what moved one person's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from dementia_kit.arrays import Ints
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.evaluation.calibration import mean_log_loss
from dementia_kit.models import Forecast, Panel, Queries
from dementia_kit.models.finishing import weighed
from dementia_kit.models.forecaster import Forecaster


def _taken_from(panel: Panel, donor: Panel, names: Sequence[str]) -> Panel:
    """The panel with the donor's values of these variables, which may include `age` and `status`."""
    values = np.where(np.isin(panel.layout.variables, names), donor.values, panel.values)
    return replace(panel, values=values, **{name: getattr(donor, name) for name in ("age", "status") if name in names})


def _each(model: Forecaster, panels: Sequence[Panel], queries: Queries, device: str) -> list[Forecast]:
    """The same queries of several versions of a panel, in one call."""
    shifts = np.arange(len(panels))[:, None] * len(panels[0].person)
    asked = Queries((queries.origin + shifts).ravel(), np.tile(queries.horizon, len(panels)))
    forecast = weighed(model.members(Panel.stack(panels), asked, device), model.finish["weights"])
    return [forecast[rows] for rows in np.arange(len(asked)).reshape(len(panels), -1)]


def importance(
    model: Forecaster, cohort: Cohort, sets: Mapping[str, Sequence[str]], people: int, device: str
) -> pl.DataFrame:
    """Held-out people's errors as they are (`name` is null), and with each set of variables from another person."""
    panel = model.coding.encode(cohort)
    panel = panel.of_people(panel.counts > 1).sample(people)
    pairs, others = panel.pairs(2 * people), np.random.default_rng(0).permutation(panel.people)[panel.person]
    rows: Ints = panel.starts[others] + np.minimum(panel.number, panel.counts[others] - 1)
    # Status is scored before onset, so a donor's onset status would be no fair stand-in.
    donor = replace(
        panel,
        values=panel.values[rows],
        status=np.where(panel.reached[rows], panel.status, panel.status[rows]),
        age=panel.age[panel.starts[others]] + panel.years / panel.layout.age_unit,
    )
    forecasts = _each(model, [panel, *(_taken_from(panel, donor, names) for names in sets.values())], pairs, device)
    status, scores = panel.status[pairs.target], panel.scores[pairs.target]
    known, seen = (status >= 0) & ~panel.reached[pairs.origin], ~np.isnan(scores)
    return pl.DataFrame(
        {
            "name": [None, *sets],
            "status": [
                mean_log_loss(one.status[known], status[known]) if one.status is not None and known.any() else None
                for one in forecasts
            ],
            "values": [
                np.abs(one.values - scores)[seen].mean() if one.values is not None and seen.any() else None
                for one in forecasts
            ],
        },
        {"name": pl.String, "status": pl.Float64, "values": pl.Float64},
    )


def movers(model: Forecaster, person: Cohort, horizon: float, device: str) -> tuple[str, dict[str, float]]:
    """Which forecast is explained, and how far each variable moves it from where the training mean would put it."""
    coding, panel = model.coding, model.coding.encode(person)
    usual = replace(panel, values=panel.values * 0, age=panel.age - panel.age[-1])
    names = [number.name for number in (*coding.numbers, *filter(None, [coding.age]))]
    query = Queries(np.array([len(panel.person) - 1]), np.array([horizon]))
    forecasts = _each(model, [panel, *(_taken_from(panel, usual, [name]) for name in names)], query, device)

    def outcome(forecast: Forecast) -> tuple[str, float]:
        if forecast.risk is not None and coding.onset and not panel.reached[-1]:
            return "the risk of onset, in percentage points", 100 * forecast.risk[0, 0]
        if forecast.values is not None:
            return coding.targets[0].name, forecast.values[0, 0] * coding.targets[0].sd
        if forecast.status is not None:
            return f"the chance of {coding.levels[-1]}, in percentage points", 100 * forecast.status[0, -1]
        return "the risk of death, in percentage points", 100 * forecast.given()["risk"][0, 1]

    what, own = outcome(forecasts[0])
    return what, {name: float(own - outcome(other)[1]) for name, other in zip(names, forecasts[1:], strict=True)}
