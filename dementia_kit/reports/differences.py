"""For whom the forecast holds, and what it rests on."""

import polars as pl
from matplotlib.axes import Axes

from dementia_kit.reports import drawing, privacy
from dementia_kit.reports.evidence import Evidence
from dementia_kit.reports.numbers import NAMES, group_name
from dementia_kit.reports.page import Page

_MOST_BARS = 15


def add_subgroups(page: Page, run: Evidence) -> None:
    facts = run.facts
    scores = privacy.enough(run.scores).filter(
        pl.col("by").str.starts_with("subgroup: ") | pl.col("by").eq("all"), model=facts.label
    )
    titles = {("status", metric): f"Status: {NAMES[metric]}" for metric in ("auc", "brier") if run.has_status}
    titles |= {(name, "mae"): f"MAE of {facts.named(name)}" for name in facts.targets[:1]}
    groups = scores.filter(pl.col("by") != "all").select("by", "group").unique(maintain_order=True).rows()
    if not groups or not titles:
        return
    figure, axes = drawing.panels(list(titles.values()), height=0.4 + 0.21 * len(groups), sharey=True)
    for one, (target, metric) in zip(axes, titles, strict=True):
        own = scores.filter(target=target, metric=metric).drop_nulls("value")
        rows = own.filter(pl.col("by") != "all")
        places = [groups.index(group) for group in rows.select("by", "group").rows()]
        one.errorbar(
            rows["value"].to_numpy(),
            places,
            xerr=drawing.whiskers(rows),
            linestyle="",
            linewidth=1.2,
            **drawing.look(0),
        )
        for overall in own.filter(by="all")["value"]:
            one.axvline(overall, color=drawing.GREY, linestyle=":")
    axes[0].set_yticks(range(len(groups)), [drawing.wrapped(group_name(*group), 45) for group in groups])
    axes[0].set_ylim(len(groups) - 0.5, -0.5)
    page.section("Subgroups")
    caption = (
        "Subgroups at the first visit, with 95% intervals. The dotted line is everyone. "
        "Brier scores and errors also differ because some groups decline more."
    )
    page.figure("subgroups", caption, figure, scores)


def bars(axes: Axes, labels: list[str], values: list[float]) -> None:
    """Horizontal bars, with the first on top."""
    axes.barh(range(len(values)), values, color=[drawing.COLOURS[value < 0] for value in values], height=0.7)
    axes.set_yticks(range(len(values)), [drawing.wrapped(label, 32) for label in labels])
    axes.axvline(0, color=drawing.GREY, linewidth=0.8)
    axes.invert_yaxis()


def add_drivers(page: Page, run: Evidence) -> None:
    table = run.tables["importance"].fill_nan(None)
    titles = {"status": "Status: rise in log loss (%)", "values": "Variables: rise in error (%)"}
    titles = {
        kind: title for kind, title in titles.items() if table[kind].count() and (kind != "status" or run.has_status)
    }
    page.section("What drives the forecast")
    grouped = pl.col("name").str.starts_with("@")
    for name, what, rows in (
        ("drivers", "variable", table.filter(~grouped)),
        ("driver_groups", "group of variables", table.filter(grouped)),
    ):
        if rows.height and titles:
            rows = rows.with_columns(
                pl.col("name")
                .replace(run.facts.labels | {"age": "Age", "status": "Status so far"})
                .str.strip_prefix("@")
            )
            figure, axes = drawing.panels(list(titles.values()), height=0.3 + 0.22 * min(rows.height, _MOST_BARS))
            for one, kind in zip(axes, titles, strict=True):
                top = rows.drop_nulls(kind).sort(kind, descending=True, maintain_order=True).head(_MOST_BARS)
                bars(one, top["name"].to_list(), (100 * top[kind]).to_list())
            caption = f"How much held-out forecasts worsen when the history of a {what} is taken from another person."
            caption += (
                " This shows what the model relies on, not what causes decline. "
                "Variables that stand in for each other each look small." * (name == "drivers")
            )
            page.figure(name, caption, figure, rows)
