"""Metrics against the horizon, one panel each."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from dementia_kit.evaluation.scoring import BANDS
from dementia_kit.reports import drawing


def by_horizon(
    scores: pl.DataFrame, titles: Mapping[tuple[str, str], str], y: str = "", aim: float | None = None
) -> Figure:
    """`titles` names the panel of each target and metric."""
    bands = [band for band in BANDS if band in scores["group"]]
    models = scores["model"].unique(maintain_order=True)
    figure, axes = drawing.panels(list(titles.values()), height=2.3 if len(titles) < 7 else 1.9)
    for one, (target, metric) in zip(axes, titles, strict=True):
        for number, model in enumerate(models):
            if (rows := scores.filter(target=target, metric=metric, model=model)).height:
                places = np.array([bands.index(band) for band in rows["group"]]) + 0.1 * (
                    number - (len(models) - 1) / 2
                )
                one.errorbar(
                    places,
                    rows["value"].to_numpy(),
                    drawing.whiskers(rows),
                    label=model,
                    linewidth=1.2,
                    **drawing.look(number),
                )
        one.set_xticks(range(len(bands)), bands, fontsize=8, rotation=30 if len(bands) > 3 and len(titles) > 2 else 0)
        one.set_xlim(-0.4, len(bands) - 0.6)
        if aim:
            one.axhline(aim, color=drawing.GREY, linestyle=":")
    return drawing.finish(figure, "Years ahead", y)
