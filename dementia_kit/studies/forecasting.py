"""Forecasts of held-out people, set beside what happened to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.models import Queries, devices
from dementia_kit.models.explaining import importance
from dementia_kit.models.follow_up import first_events
from dementia_kit.models.forecaster import BASELINES, Forecaster
from dementia_kit.models.pool import Job, Pool

_RISK_HORIZONS = (1.0, 3.0, 5.0, 10.0)
_RISKS = {
    "person": pl.String,
    "target": pl.String,
    "years_ahead": pl.Float64,
    "risk": pl.Float64,
    "time": pl.Float64,
    "event": pl.Int64,
}
_MANY_FORECASTS = 300_000  # scoring more needs the workers' memory, and takes longer than starting them again
_PEOPLE_EXPLAINED = 1200
_CELLS_EXPLAINED = 90_000  # people times sets of variables times targets


@dataclass(frozen=True)
class HeldOut:
    predictions: pl.DataFrame
    risks: pl.DataFrame
    importance: pl.DataFrame


def predictions_of(model: Forecaster, cohort: Cohort, fold: int, device: str) -> pl.DataFrame:
    """The model's and the baselines' forecasts from each visit to each later one."""
    panel, visits = model.coding.encode(cohort), cohort.visits
    pairs, levels = panel.pairs(), pl.Series([*model.coding.levels, None], dtype=pl.String)
    if not len(pairs):
        return pl.DataFrame()
    facts = pl.DataFrame(
        {
            "person": visits["person"].gather(pairs.origin),
            "fold": np.full(len(pairs), fold, np.int16),
            "origin_years": panel.years[pairs.origin],
            "years_ahead": pairs.horizon,
            "origin_status": levels.gather(panel.stage[pairs.origin]),
            "at_risk": ~panel.reached[pairs.origin],
            "status": levels.gather(panel.status[pairs.target]),
        }
    )
    names = [model.recipe.label, *(name for name in BASELINES if name != model.recipe.label)]
    forecasts = [
        model.forecast(cohort, pairs, device),
        *(model.forecast(cohort, pairs, baseline=name) for name in names[1:]),
    ]
    carried = forecasts[names.index("carry-forward")]
    for name in (
        target.name for target in model.coding.targets if target.name in forecasts[0] and target.name in visits
    ):
        facts = facts.with_columns(
            visits[name].gather(pairs.target).alias(f"{name}_observed"), carried[name].alias(f"{name}_last")
        )
    kept = [
        name
        for name in forecasts[0].columns
        if name.startswith(("p_", "risk_")) or {f"{name}_observed", f"{name[:-3]}_observed"} & set(facts.columns)
    ]
    tables = {
        name: own.select(column for column in kept if column in own) for name, own in zip(names, forecasts, strict=True)
    }
    return pl.concat(
        [facts.select(pl.lit(name).alias("model"), pl.all()).hstack(own) for name, own in tables.items() if own.width],
        how="diagonal",
    )


def _risks(model: Forecaster, cohort: Cohort, device: str) -> pl.DataFrame:
    """Risks from each person's first visit, with the time and kind of their first event."""
    if "risk" not in model.finish["weights"]:
        return pl.DataFrame(schema=_RISKS)
    panel = model.coding.encode(cohort)
    person = np.repeat(np.arange(panel.people), len(_RISK_HORIZONS))
    queries = Queries(panel.starts[person], np.tile(_RISK_HORIZONS, panel.people))
    forecast, tables = model.forecast(cohort, queries, device), [pl.DataFrame(schema=_RISKS)]
    last = panel.years[panel.ends]
    outcomes = {
        "risk_onset": (*first_events(panel), ~panel.reached[panel.starts]),
        "risk_death": (
            np.where(np.isnan(panel.followed), last, panel.followed),
            panel.died * 1,
            np.full(panel.people, "died" in cohort.people),
        ),
    }
    for target, (time, event, at_risk) in outcomes.items():
        if target in forecast:
            columns = [
                cohort.people["person"].gather(person),
                [target] * len(person),
                queries.horizon,
                forecast[target],
                time[person],
                event[person],
            ]
            tables.append(pl.DataFrame(dict(zip(_RISKS, columns, strict=True)), _RISKS).filter(at_risk[person]))
    return pl.concat(tables)


def _variable_sets(model: Forecaster) -> dict[str, Sequence[str]]:
    """Each input alone, then each group of several, under a name that starts with @."""
    names = list(dict.fromkeys(model.coding.layout.variables))
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(model.source.variables[name].group or "", []).append(name)
    names += ["age"] * bool(model.coding.age) + ["status"] * bool(model.coding.levels)
    return {name: [name] for name in names} | {
        f"@{group}": own for group, own in groups.items() if group and len(own) > 1
    }


def _held_out(model: Forecaster, cohort: Cohort, fold: int, folds: int, device: str) -> list[pa.Table]:
    """A fold's `HeldOut`, as Arrow tables: sending a Polars frame from a worker takes four times its size."""
    device, sets = devices.resolve(device), _variable_sets(model)
    predictions = predictions_of(model, cohort, fold, device)
    budget = (
        _CELLS_EXPLAINED * (1 + 4 * (model.training.people > 4000)) / (len(sets) + 1) / (len(model.coding.targets) + 1)
    )
    people = int(np.clip(budget, 100, _PEOPLE_EXPLAINED)) // folds + 1
    drivers = importance(model, cohort, sets, people, device) if predictions.height else pl.DataFrame()
    return [table.rechunk().to_arrow() for table in (predictions, _risks(model, cohort, device), drivers)]


def by_model(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Tables of predictions as one, with each model's rows together."""
    parts: Mapping[str, list[pl.DataFrame]] = {
        name: [] for table in tables if table.height for name in table["model"].unique(maintain_order=True)
    }
    for table in (table for table in tables if table.height):
        size = table.height // table["model"].n_unique()
        for own in table.iter_slices(size):
            parts[own["model"][0]].append(own)
    return pl.concat([own for pieces in parts.values() for own in pieces], how="diagonal", rechunk=False)


def forecast_held_out(folds: Sequence[tuple[Forecaster, Cohort]], pool: Pool) -> HeldOut:
    """Each model's forecasts of its own held-out people."""
    jobs = (
        Job(_held_out, (model, cohort.of_variables(model.recipe.variables), fold, len(folds), pool.compute.device))
        for fold, (model, cohort) in enumerate(folds)
    )
    sent = pool.run("Forecasting", jobs, len(folds))
    if sum(predictions.num_rows for predictions, *_ in sent) > _MANY_FORECASTS:
        pool.dismiss()
    results = [HeldOut(*map(pl.DataFrame, tables)) for tables in sent]
    errors = pl.col("status", "values")
    rises = [
        one.importance.with_columns(errors - errors.first(), errors.first().name.suffix("_base"))
        for one in results
        if one.importance.height
    ]
    shares = (pl.col(kind).mean() / pl.col(f"{kind}_base").mean() for kind in ("status", "values"))
    drivers = pl.concat(rises).drop_nulls("name").group_by("name", maintain_order=True).agg(shares)
    risks = pl.concat([one.risks for one in results])
    # A horizon is scored only where enough people were followed past it.
    followed = (pl.col("time") >= pl.col("years_ahead")).sum().over("target", "years_ahead")
    return HeldOut(by_model([one.predictions for one in results]), risks.filter(followed >= 20), drivers)
