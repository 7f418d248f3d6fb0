"""Relative change in MRI measures: by region, and for one person on a sketch of the brain."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Polygon

from dementia_kit.reports import drawing, privacy
from dementia_kit.reports.page import Page

_DRAWN_FROM = 0.25  # of the largest change
# A left hemisphere from the side, as x y pairs. The last two regions lie inside it.
_OUTLINES = {
    "frontal": "48 70 36 68 24 63 13 54 6 44 4 35 8 27 16 23 26 24 36 31 42 34 45 52",
    "parietal": "48 70 45 52 42 34 56 38 70 38 80 36 85 46 85 57 74 65 61 69",
    "occipital": "85 57 85 46 80 36 79 19 88 19 96 24 99 33 94 46",
    "temporal": "26 24 24 17 28 10 38 7 52 9 66 14 79 19 80 36 70 38 56 38 42 34 36 31",
    "cingulate": "22 40 26 49 38 55 52 57 66 54 74 45 70 43 63 49 52 51 39 50 30 45 27 39",
    "hippocampus": "36 16 41 14 51 17 60 23 64 29 61 30 55 25 47 22 38 21",
}


def can_draw(names: Collection[str]) -> bool:
    return len(_OUTLINES.keys() & set(names)) > 1


def _changes(ours: pl.DataFrame, first: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    """Observed and forecast change since the first visit, both in percent of the value observed there."""
    tables = []
    for name in names:
        rows = ours.filter(origin_years=0).join(
            first.select("person", start=name).filter(pl.col("start") != 0), on="person"
        )
        rows = rows.select(
            "person", "group", "years_ahead", "start", region=pl.lit(name), observed=f"{name}_observed", forecast=name
        ).drop_nulls()
        tables.append(
            rows.group_by("person", "group", "region", "years_ahead").agg(
                ((pl.col(kind) / pl.col("start") - 1) * 100).mean() for kind in ("observed", "forecast")
            )
        )
    return pl.concat(tables).sort("person", "region", "years_ahead")


def _add_brain(page: Page, changes: pl.DataFrame) -> None:
    people = (
        changes.group_by("person")
        .agg(pl.len(), pl.col("observed").mean())
        .filter(pl.col("len") == pl.col("len").max())
        .sort("observed", "person")
    )
    own = (
        changes.filter(person=people["person"][people.height // 4])
        .drop("person", "group")
        .with_columns(pl.col("observed", "forecast").round(1))
    )
    years, largest = (
        own["years_ahead"].unique().sort(),
        max(np.abs(own.select("observed", "forecast").to_numpy()).max(), 0.1),
    )
    views = [(kind, year) for kind in ("observed", "forecast") for year in years]
    figure, axes = drawing.panels(
        [f"{kind.capitalize()}, year {year:g}" for kind, year in views], across=len(years), height=1.9
    )
    colours = ScalarMappable(Normalize(-largest, largest), colormaps["RdBu"])
    for one, (kind, year) in zip(axes, views, strict=True):
        values = dict(own.filter(years_ahead=year).select("region", kind).rows())
        for region, outline in _OUTLINES.items():
            value, points = values.get(region, 0), np.array(outline.split(), float).reshape(-1, 2)
            fill = colours.to_rgba(value) if abs(value) >= _DRAWN_FROM * largest else "white"
            one.add_patch(Polygon(points, facecolor=fill, edgecolor="#404b59", linewidth=0.8, joinstyle="round"))
        one.set(xlim=(0, 102), ylim=(4, 73), aspect="equal")
        one.set_axis_off()
    figure.colorbar(colours, ax=axes, shrink=0.7, label="Change since the first visit (%)")
    caption = (
        "One person's change, on a sketch with the frontal lobe at left. "
        "The inner shapes are the cingulate, above, and the hippocampus. "
        "Changes under a quarter of the largest are left white. "
        "The person is at the lower quartile of change among those scanned most often."
    )
    page.figure("one_brain", caption, figure, own)


def add_regions(page: Page, ours: pl.DataFrame, first: pl.DataFrame, labels: Mapping[str, str]) -> None:
    if not labels:
        return
    changes = _changes(ours, first, labels)
    means = privacy.enough(
        changes.group_by("region", "group", "years_ahead").agg(pl.col("observed", "forecast").mean(), people=pl.len())
    ).sort("region", "group", "years_ahead")
    if means.is_empty():
        return
    figure, axes = drawing.panels(list(labels.values()), height=2.1, sharey=True)
    for one, region in zip(axes, labels, strict=True):
        for number, group in enumerate(means["group"].unique().sort()):
            drawing.course(
                one, means.filter(region=region, group=group).rename({"years_ahead": "years"}), group, number
            )
        one.axhline(0, color=drawing.GREY, linewidth=0.8)
    caption = (
        "Mean relative change by region, on one scale. Markers are observed, "
        "and lines are forecast from the first visit."
    )
    page.figure("relative_change", caption, drawing.finish(figure, "Years from the first visit", "Change (%)"), means)
    if can_draw(labels):
        _add_brain(page, changes)
