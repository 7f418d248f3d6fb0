"""How well scores and measures are forecast."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from dementia_kit.reports import drawing, privacy
from dementia_kit.reports.by_horizon import by_horizon
from dementia_kit.reports.evidence import Evidence
from dementia_kit.reports.numbers import VALUE_METRICS, side_by_side
from dementia_kit.reports.page import Page

_MOST_PANELS = 16
_MOST_GROUPS = 5
_STEPS = 7


def trajectories(pairs: pl.DataFrame, targets: Mapping[str, str]) -> pl.DataFrame:
    """In each `group` and step of whole years from the first visit, the mean observed and forecast value."""
    tables, step = [], np.ceil(np.quantile(pairs["years_ahead"].to_numpy(), 0.9) / _STEPS)
    for name in targets:
        rows = (
            pairs.filter(origin_years=0)
            .select(
                "person",
                "group",
                years=(pl.col("years_ahead") / step).round() * step,
                observed=f"{name}_observed",
                forecast=name,
                last=f"{name}_last",
            )
            .drop_nulls()
        )
        start = rows.unique("person", keep="first", maintain_order=True).with_columns(
            years=0.0, observed="last", forecast="last"
        )
        means = (
            pl.concat([start, rows.filter(pl.col("years") > 0)])
            .group_by("group", "years")
            .agg(pl.col("observed", "forecast").mean(), people=pl.col("person").n_unique())
        )
        tables.append(means.sort("group", "years").select(pl.lit(name).alias("variable"), pl.all()))
    return privacy.enough(pl.concat(tables))


def add_trajectories(page: Page, caption: str, means: pl.DataFrame, targets: Mapping[str, str]) -> None:
    if means.is_empty():
        return
    figure, axes = drawing.panels(list(targets.values()), height=2.3 if len(targets) < 7 else 1.9)
    for one, name in zip(axes, targets, strict=True):
        for number, group in enumerate(means["group"].unique().sort()[:_MOST_GROUPS]):
            drawing.course(one, means.filter(variable=name, group=group), group, number)
    caption += " Markers are observed means, and lines the mean forecast made at the first visit for the same people."
    page.figure("trajectories", caption, drawing.finish(figure, "Years from the first visit"), means)


def _grouped(run: Evidence) -> pl.DataFrame:
    """Pairs from first visits, grouped by status or, where all start alike, by the source's last subgroup."""
    pairs, people = run.own.filter(origin_years=0), run.tables["subgroups"]
    choices = [name for name in people.columns[1:] if people[name].n_unique() <= _MOST_GROUPS]
    sizes = pairs.drop_nulls("origin_status").group_by("origin_status").agg(people=pl.col("person").n_unique())
    if privacy.enough(sizes).height > 1:
        return pairs.with_columns(group="From " + pl.col("origin_status"))
    if not choices:
        return pairs.with_columns(group=pl.lit("Everyone"))
    group = pl.lit(choices[-1].removeprefix("subgroup: ") + ": ") + pl.col(choices[-1])
    return pairs.join(people.select("person", group=group), on="person", maintain_order="left")


def add_variables(page: Page, run: Evidence) -> None:
    facts, scores = run.facts, privacy.enough(run.scores).filter(pl.col("target").is_in(run.facts.targets))
    names, horizons = {name: facts.named(name) for name in facts.targets}, scores.filter(by="horizon")
    if horizons.is_empty():
        return
    drawn = dict(list(names.items())[:_MOST_PANELS])
    page.section("Scores and measures")
    errors = horizons.filter(metric="mae")
    figure = by_horizon(errors, {(name, "mae"): title for name, title in drawn.items()}, "Mean absolute error")
    page.figure(
        "errors", "Error by horizon in each variable's own unit, with 95% intervals. Lower is better.", figure, errors
    )
    caption = (
        "Over all horizons, with 95% intervals. R² of change is the share of the move from the last value "
        "that was foreseen. The CSV has each horizon and status."
    )
    page.table(
        "variables",
        caption,
        side_by_side(scores.filter(by="all"), (*VALUE_METRICS, "r2_change"), names).drop("Forecasts"),
        scores,
    )
    changed = scores.filter(by="change", model=facts.label)
    if changed.height:
        page.table(
            "variables_changed",
            "Where the status changed.",
            side_by_side(changed, (*VALUE_METRICS, "coverage"), names).drop("Forecasts"),
            changed,
        )
    add_trajectories(
        page,
        "Trajectories by group. A forecast is a median, so a few steep declines pull the observed mean past it.",
        trajectories(_grouped(run), drawn),
        drawn,
    )
    if (covered := horizons.filter(metric="coverage")).height:
        figure = by_horizon(
            covered, {(name, "coverage"): facts.labels[name] for name in drawn}, "Share inside the interval", 0.9
        )
        page.figure(
            "coverage", "How often the 90% interval held the observed value, with 95% intervals.", figure, covered
        )
