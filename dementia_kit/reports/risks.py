"""How well the risks of onset and death are forecast."""

import numpy as np
import polars as pl

from dementia_kit.evaluation.curves import reliability
from dementia_kit.evaluation.survival import censoring_weights
from dementia_kit.reports import privacy
from dementia_kit.reports.evidence import Evidence
from dementia_kit.reports.numbers import side_by_side
from dementia_kit.reports.page import Page
from dementia_kit.reports.status import add_calibration

_NAMES = {"risk_onset": "Onset", "risk_death": "Death"}
_FIFTHS = 5


def _by_fifth(rows: pl.DataFrame, horizon: float) -> pl.DataFrame:
    """Each fifth's mean risk beside its own Aalen-Johansen estimate."""
    rows = rows.sort("risk", maintain_order=True)
    risk, time, event = (rows[name].to_numpy() for name in ("risk", "time", "event"))
    fifth, weights = np.arange(rows.height) * _FIFTHS // rows.height, np.zeros(rows.height)
    for own in (fifth == number for number in range(_FIFTHS)):
        weights[own] = censoring_weights(time[own], event[own], horizon)
    return reliability(
        np.arange(rows.height), risk, weights * (event == 1) * (time <= horizon), np.ones(rows.height), _FIFTHS
    )


def add_risks(page: Page, run: Evidence) -> None:
    facts, risks = run.facts, run.tables["risks"]
    events = ((pl.col("event") == 1) & (pl.col("time") <= pl.col("years_ahead"))).sum().over("target", "years_ahead")
    kept = risks.filter(events >= privacy.THRESHOLD).partition_by("target", "years_ahead", as_dict=True)
    if not kept:
        return
    page.section("Risks")
    if facts.onset:
        deaths = (
            "Death before it is a competing event."
            if facts.deaths
            else "Deaths were not recorded, so this risk is conditional on being alive."
        )
        page.text(
            f"Onset is the first visit with {' or '.join(facts.onset)}. "
            f"{deaths} Risks are scored from each person's first visit, with dropout as censoring."
        )
    scores = privacy.enough(
        pl.concat([run.scores.filter(by="risk", target=target, group=f"{horizon:g}") for target, horizon in kept])
    )
    shown = (
        side_by_side(scores, ("auc", "brier", "mean_risk", "observed"), _NAMES)
        .drop("Model")
        .rename({"Variable": "Risk of", "Forecasts": "Within"})
    )
    page.table(
        "risks",
        "Censoring-weighted AUC and Brier score. Observed is the Aalen-Johansen estimate, "
        "which for death is Kaplan-Meier's.",
        shown,
        scores,
    )
    curves = {
        f"{_NAMES[target]} by year {horizon:g}": _by_fifth(rows, horizon) for (target, horizon), rows in kept.items()
    }
    add_calibration(
        page,
        "risk_calibration",
        "Mean risk against the observed share, in fifths of risk. The dotted line is perfect.",
        curves,
    )
