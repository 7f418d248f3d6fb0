"""One person's history and forecast."""

from collections.abc import Mapping, Sequence

import polars as pl

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.reports import drawing
from dementia_kit.reports.differences import bars
from dementia_kit.reports.page import Page

_MOST_BARS = 10
_FOR_RESEARCH = (
    "For research, not for diagnosis. This page holds one person's data, so keep it as confidential as their record."
)


def _add_fans(page: Page, person: Cohort, fan: pl.DataFrame) -> None:
    source, visits = person.source, person.visits
    if not (targets := [name for name in source.variables if f"{name}_lo" in fan]):
        return
    figure, axes = drawing.panels([source.label(name) for name in targets], height=2.3 if len(targets) < 7 else 1.9)
    for one, name in zip(axes, targets, strict=True):
        seen = visits.select(pl.col("years") - visits["years"][-1], name).drop_nulls()
        one.plot(seen["years"], seen[name], color="black", marker="o", linewidth=0.8, label="Observed")
        one.plot(fan["years_ahead"], fan[name], color=drawing.COLOURS[0], label="Median forecast")
        one.fill_between(
            fan["years_ahead"],
            fan[f"{name}_lo"],
            fan[f"{name}_hi"],
            color=drawing.COLOURS[0],
            alpha=0.2,
            linewidth=0,
            label="90% interval",
        )
        one.axvline(0, color=drawing.GREY, linestyle=":")
    page.figure(
        "fans", "What was observed, and what is forecast.", drawing.finish(figure, "Years from the last visit"), fan
    )


def _add_chances(page: Page, fan: pl.DataFrame, levels: Sequence[str]) -> None:
    groups = {
        "Chance of each status, if alive": {f"p_{level}": level for level in levels},
        "Risk by then": {"risk_onset": "Onset" + ", if alive" * ("risk_assumes" in fan), "risk_death": "Death"},
    }
    if not (
        groups := {
            title: own for title, lines in groups.items() if (own := {key: lines[key] for key in lines if key in fan})
        }
    ):
        return
    figure, axes = drawing.panels(list(groups), height=2.6)
    for one, lines in zip(axes, groups.values(), strict=True):
        for number, (column, label) in enumerate(lines.items()):
            one.plot(
                fan["years_ahead"],
                100 * fan[column],
                label=drawing.wrapped(label),
                markevery=slice(3, None, 4),
                **drawing.look(number),
            )
        one.set(xlabel="Years from the last visit", ylabel="%", ylim=(-2, 102))
        one.legend(fontsize=8)
    page.figure("chances", "Chances over time.", figure, fan)


@drawing.style()
def person_page(
    person: Cohort,
    fan: pl.DataFrame,
    levels: Sequence[str],
    what: str,
    moves: Mapping[str, float],
    simulated: bool,
    cautions: Sequence[str],
) -> Page:
    """`fan` has forecasts at many horizons. `moves` is how far each variable moves `what` at the last of them."""
    visits, source = person.visits, person.source
    beyond = fan.filter("extrapolated")["years_ahead"]
    warnings = [
        _FOR_RESEARCH,
        *cautions,
        *(f"From {years:g} years on, the forecast goes beyond what training covered." for years in beyond[:1]),
    ]
    page = Page(
        f"Forecast for {visits['person'][0]}",
        f"From {visits.height} visit{'s' * (visits.height > 1)}.",
        simulated,
        tuple(warnings),
    )
    page.section("Forecast")
    _add_fans(page, person, fan)
    _add_chances(page, fan, levels)
    page.section("What moved it")
    if top := sorted(moves, key=lambda name: -abs(moves[name]))[:_MOST_BARS]:
        figure, [axes] = drawing.panels([""], height=0.22 * len(top))
        figure.set_figwidth(7)
        bars(
            axes,
            [source.label(name) if name in source.variables else "Age" for name in top],
            [moves[name] for name in top],
        )
        caption = (
            f"How far each variable moves {what} at {fan['years_ahead'][-1]:g} years, "
            "from where the training people's mean would put it. These are not causes."
        )
        page.figure("moves", caption, figure, pl.DataFrame({"variable": top, "move": [moves[name] for name in top]}))
    page.section("History")
    history = visits.select(
        pl.col(name).round(1) if name in ("years", "age") else pl.col(name)
        for name in visits.columns
        if name in ("years", "age", "status")
    )
    page.table("history", "Visits, in years from the first.", history)
    return page
