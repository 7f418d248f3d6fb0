"""How well the later status is forecast."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from dementia_kit.evaluation.curves import net_benefit, reliability
from dementia_kit.evaluation.scoring import BANDS, band_of
from dementia_kit.reports import drawing, privacy
from dementia_kit.reports.by_horizon import by_horizon
from dementia_kit.reports.evidence import Evidence
from dementia_kit.reports.numbers import NAMES, STATUS_METRICS, side_by_side
from dementia_kit.reports.page import Page

_FEWEST_FOR_A_CURVE = 40


def add_confusion(page: Page, caption: str, pairs: Mapping[str, pl.DataFrame], levels: Sequence[str]) -> None:
    """A matrix for each table of predictions."""
    figure, axes = drawing.panels(
        list(pairs), across=2 if len(levels) > 3 or len(pairs) == 4 else 3, height=1.2 + 0.42 * len(levels)
    )
    cells = []
    for one, (title, rows) in zip(axes, pairs.items(), strict=True):
        likeliest = pl.Series(levels).gather(rows.select(f"p_{level}" for level in levels).to_numpy().argmax(axis=1))
        tallies = (
            rows.select("person", "status", likeliest=likeliest)
            .group_by("status", "likeliest")
            .agg(pl.len(), pl.col("person").n_unique())
        )
        found = {
            (status, forecast): count
            for status, forecast, count, people in tallies.rows()
            if people >= privacy.THRESHOLD
        }
        counts = np.array(
            [[privacy.rounded(found.get((status, forecast), 0)) for forecast in levels] for status in levels]
        )
        labels = [[privacy.shown(count) for count in row] for row in counts.tolist()]
        drawing.matrix(one, counts / counts.sum(axis=1, keepdims=True).clip(1), labels, levels)
        cells += [(title, levels[row], levels[column], labels[row][column]) for row, column in np.ndindex(counts.shape)]
    data = pl.DataFrame(cells, ["panel", "observed", "likeliest", "forecasts"], orient="row")
    note = f" A cell marked <{privacy.THRESHOLD} comes from fewer than {privacy.THRESHOLD} people."
    page.figure("confusion", caption + note, drawing.finish(figure, "Likeliest status", "Observed status"), data)


def add_calibration(page: Page, name: str, caption: str, curves: Mapping[str, pl.DataFrame]) -> None:
    curves = {title: kept for title, curve in curves.items() if (kept := privacy.enough(curve)).height}
    if curves:
        figure, axes = drawing.panels(list(curves))
        for one, curve in zip(axes, curves.values(), strict=True):
            top = min(1.15 * np.nanmax(curve.select("forecast", "observed").to_numpy()) + 0.01, 1.02)
            one.plot([0, top], [0, top], ":", color=drawing.GREY)
            one.plot(curve["forecast"], curve["observed"], **drawing.look(0))
        data = pl.concat([curve.select(pl.lit(title).alias("panel"), pl.all()) for title, curve in curves.items()])
        page.figure(name, caption, drawing.finish(figure, "Forecast chance", "Observed share"), data)


def _add_curves(page: Page, bands: Mapping[str, pl.DataFrame], onset: Sequence[str]) -> None:
    what, calibration, decisions = " or ".join(onset), {}, dict[str, pl.DataFrame]()
    for title, rows in bands.items():
        rows = rows.select(
            "person",
            "origin_years",
            "years_ahead",
            risk=pl.sum_horizontal(f"p_{level}" for level in onset),
            happened=pl.col("status").is_in(onset),
        )
        rows = rows.with_columns(weight=1 / pl.len().over("person"), index=pl.col("person").rank("dense"))
        each = rows.filter(pl.col("person").is_first_distinct())
        if each.height >= _FEWEST_FOR_A_CURVE:
            bins = int(np.clip(each.height // 30, 3, 10))
            calibration[title] = reliability(
                rows["index"].to_numpy(),
                rows["risk"].to_numpy(),
                rows["happened"].to_numpy(),
                rows["weight"].to_numpy(),
                bins,
            )
        if privacy.THRESHOLD <= each["happened"].sum() <= each.height - privacy.THRESHOLD:
            # Past the threshold at which few people are flagged, the curve would count them one by one.
            last = np.sort(each["risk"].to_numpy())[-privacy.THRESHOLD]
            curve = net_benefit(each["risk"].to_numpy(), each["happened"].to_numpy()).filter(
                pl.col("threshold") <= last
            )
            decisions |= {title: curve} if curve.height > 1 else {}
    add_calibration(
        page,
        "calibration",
        f"Calibration of the chance of {what}, in groups of equal size. The dotted line is perfect.",
        calibration,
    )
    if decisions:
        figure, axes = drawing.panels(list(decisions))
        for one, curve in zip(axes, decisions.values(), strict=True):
            one.plot(curve["threshold"], curve["model"], color=drawing.COLOURS[0], label="Act on the forecast")
            one.plot(curve["threshold"], curve["everyone"], "--", color=drawing.COLOURS[1], label="Act for everyone")
            one.axhline(0, color=drawing.GREY, linestyle=":", label="Act for nobody")
            top = max(curve.select("model", "everyone").to_numpy().max(), 0.01)
            one.set_ylim(-0.2 * top, 1.1 * top)
        data = pl.concat([curve.select(pl.lit(title).alias("horizon"), pl.all()) for title, curve in decisions.items()])
        caption = (
            f"Decision curves for {what}, from each person's first forecast in the band. "
            "Acting on the forecast helps where its curve is highest."
        )
        page.figure(
            "decision_curves", caption, drawing.finish(figure, "Chance above which one would act", "Net benefit"), data
        )


def add_status(page: Page, run: Evidence) -> None:
    facts, scores = run.facts, privacy.enough(run.scores).filter(target="status")
    horizons = scores.filter(by="horizon")
    if not run.has_status or horizons.is_empty():
        return
    page.section("Status")
    page.text(
        "Chances hold for a person who is alive and seen at the horizon. People who had already reached "
        f"{' or '.join(facts.onset)} count only under their status at the origin, and among those whose status changed."
    )
    titles = {("status", "auc"): "AUC (higher is better)", ("status", "brier"): f"{NAMES['brier']} (lower is better)"}
    page.figure(
        "discrimination", "Forecasts of status by horizon, with 95% intervals.", by_horizon(horizons, titles), horizons
    )
    main, changed = (
        scores.filter(pl.col("by").is_in(["all", "horizon", "origin"])),
        scores.filter(pl.col("metric") != "auc", by="change"),
    )
    page.table(
        "status",
        "By horizon and by status at the origin, with 95% intervals.",
        side_by_side(main, STATUS_METRICS),
        main,
    )
    caption = "Forecasts whose status changed. They are chosen by their outcome, so every model looks worse here."
    page.table("status_changed", caption, side_by_side(changed, STATUS_METRICS[1:]), changed)
    chances = [f"p_{level}" for level in facts.levels]
    pairs = (
        run.own.select("person", "origin_years", "years_ahead", "at_risk", "status", *chances)
        .filter("at_risk")
        .drop_nulls()
    )
    band = band_of(pairs["years_ahead"].to_numpy())
    bands = {
        f"{name} years": pairs.filter(band == place) for place, name in enumerate(BANDS) if name in horizons["group"]
    }
    _add_curves(page, bands, facts.onset)
    add_confusion(page, "Forecasts by observed and likeliest status.", bands, facts.levels)
