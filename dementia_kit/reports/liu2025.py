"""The tables and figures of Liu et al. 2025."""

from collections.abc import Sequence

import polars as pl

from dementia_kit.evaluation.published import band, class_metrics
from dementia_kit.reports import privacy
from dementia_kit.reports.numbers import STATUS_METRICS, number, side_by_side
from dementia_kit.reports.page import Page
from dementia_kit.reports.status import add_confusion


def _table_three(examples: pl.DataFrame, levels: Sequence[str]) -> pl.DataFrame:
    rows = []
    for (model, _), own in examples.group_by("model", "fold", maintain_order=True):
        actual = own["status"].replace_strict(levels, range(len(levels))).to_numpy()
        rows.append(
            {"model": model, **class_metrics(actual, own.select(f"p_{level}" for level in levels).to_numpy(), levels)}
        )
    folds = pl.DataFrame(rows).partition_by("model", as_dict=True, include_key=False)
    bands = [(model, scores.name, *band(scores.to_numpy())) for (model,), own in folds.items() for scores in own]
    return pl.DataFrame(bands, ["model", "metric", "mean", "band"], orient="row").fill_nan(None)


def add_protocol(page: Page, examples: pl.DataFrame, levels: Sequence[str]) -> None:
    models = {model: own for (model,), own in examples.partition_by("model", as_dict=True).items()}
    people = models.pop("carry-forward").unique(["person", "status"])
    counts = [
        {"Status before": before}
        | {
            f"After: {after}": privacy.shown(people.filter(origin_status=before, status=after).height)
            for after in levels
        }
        for before in levels
    ]
    page.table(
        "table_1",
        "Table 1. Each example's status, against the status 3 to 10 years before.",
        pl.DataFrame(counts),
    )
    bands = _table_three(examples, levels)
    cells = [
        (model, metric, "-" if mean is None else f"{number(mean, 0.5)} ± {number(half, 0.5)}")
        for model, metric, mean, half in bands.rows()
    ]
    shown = pl.DataFrame(cells, ["model", "Metric", "cell"], orient="row").pivot("model", index="Metric")
    caption = (
        "Table 3. By imputer and feature set, the mean over folds with the paper's band. "
        "Carry-forward uses only the last status, which the networks are not told."
    )
    page.table("table_3", caption, shown, bands)
    add_confusion(page, "Examples by observed and likeliest status.", models, levels)


def add_defaults(page: Page, scores: pl.DataFrame) -> None:
    scores = scores.filter(target="status")
    page.section("Ours, under the right defaults")
    page.text(
        "Here everyone is kept, with all five statuses and no balancing. "
        "Every pair of visits 3 to 10 years apart is scored, and "
        "All leaves out people who already had dementia. "
        "The gap between Table 3 and this one is how much the protocol flatters."
    )
    page.table(
        "right_defaults",
        "Five folds by person, with 95% intervals over people.",
        side_by_side(scores, STATUS_METRICS),
        scores,
    )
