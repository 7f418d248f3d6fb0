"""Scores as people read them, in the terminal and on a page."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

STATUS_METRICS = ("auc", "balanced_accuracy", "brier", "log_loss")
VALUE_METRICS = ("mae", "rmse", "r2")
NAMES = {
    "auc": "AUC",
    "balanced_accuracy": "Balanced accuracy",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "mae": "MAE",
    "rmse": "RMSE",
    "r2": "R²",
    "r2_change": "R² of change",
    "coverage": "In the 90% interval",
    "mean_risk": "Mean risk",
    "observed": "Observed",
}
_GROUPS = {"all": "All", "horizon": "{} years", "risk": "{} years", "origin": "From {}", "change": "Status changed"}


def number(value: float | None, like: float | None = None) -> str:
    """To about three figures of `like`, which is by default the value itself."""
    if value is None or not math.isfinite(value):
        return "-"
    size = abs(like or value)
    return f"{value:.{3 if not size or 0.01 <= size < 1 else min(max(2 - math.floor(math.log10(size)), 0), 7)}f}"


def with_interval(row: Mapping[str, Any], prefix: str = "") -> str:
    value, low, high = (
        row[key] for key in ((prefix, f"{prefix}_low", f"{prefix}_high") if prefix else ("value", "low", "high"))
    )
    like = row["value"] if row["metric"] in ("mae", "rmse") else 0.5
    return number(value, like) + (
        "" if value is None or low is None else f" ({number(low, like)} to {number(high, like)})"
    )


def verdict(row: Mapping[str, Any]) -> str:
    """What the paired interval says of a gain."""
    if row["gain_low"] is None:
        return "-"
    return "better" if row["gain_low"] > 0 else "worse" if row["gain_high"] < 0 else "no clear difference"


def group_name(by: str, group: str) -> str:
    return (
        _GROUPS.get(by, by.removeprefix("subgroup: ").replace("{", "{{").replace("}", "}}") + ": {}")
        .format(group)
        .replace("1 years", "1 year", group == "1")
    )


def side_by_side(
    scores: pl.DataFrame, metrics: Sequence[str], targets: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """One row for each group and model, and a column for each metric with its interval. `targets` adds their names."""
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for row in scores.filter(pl.col("metric").is_in(metrics)).iter_rows(named=True):
        start = {"Variable": targets[row["target"]]} if targets else {}
        start |= {
            "Forecasts": group_name(row["by"], row["group"]),
            "Model": row["model"],
            "People": f"{row['people']:,}",
        }
        cells = rows.setdefault((row["target"], *start.values()), start | {NAMES[metric]: "-" for metric in metrics})
        cells[NAMES[row["metric"]]] = with_interval(row)
    return pl.DataFrame(list(rows.values()))


def gains(scores: pl.DataFrame) -> pl.DataFrame:
    """Each paired gain over all horizons, in words."""
    chosen = scores.filter(pl.col("metric").is_in([*STATUS_METRICS, "mae"]), by="all").drop_nulls("gain")
    return pl.DataFrame(
        [
            {
                "Target": row["target"],
                "Metric": NAMES[row["metric"]],
                "Run": row["model"],
                "Value": with_interval(row),
                "Gain": with_interval(row, "gain"),
                "Verdict": verdict(row),
            }
            for row in chosen.iter_rows(named=True)
        ]
    )
