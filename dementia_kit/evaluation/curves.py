"""Calibration and decision curves."""

import numpy as np
import polars as pl

from dementia_kit.arrays import Bools, Floats, Ints

THRESHOLDS = np.arange(2, 81, 2) / 100


def reliability(person: Ints, risk: Floats, happened: Floats, weights: Floats, bins: int) -> pl.DataFrame:
    """The mean forecast and the observed share, in groups of like size from the lowest forecast to the highest."""
    rows = pl.DataFrame({"person": person, "risk": risk, "happened": happened * 1.0, "weight": weights}).sort(
        "risk", maintain_order=True
    )
    weight = pl.col("weight")
    return rows.group_by(group=pl.int_range(pl.len()) * bins // pl.len() + 1, maintain_order=True).agg(
        people=pl.col("person").n_unique(),
        forecast=(pl.col("risk") * weight).sum() / weight.sum(),
        observed=(pl.col("happened") * weight).sum() / weight.sum(),
    )


def net_benefit(risk: Floats, happened: Bools) -> pl.DataFrame:
    """True positives less false ones at the threshold's odds, for each person (Vickers and Elkin 2006)."""
    worth = np.where(happened[:, None], 1, -THRESHOLDS / (1 - THRESHOLDS))
    flagged = risk[:, None] >= THRESHOLDS
    return pl.DataFrame(
        {"threshold": THRESHOLDS, "model": (worth * flagged).mean(axis=0), "everyone": worth.mean(axis=0)}
    )
