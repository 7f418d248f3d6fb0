"""The tables and trajectories of Jung et al. 2024."""

from collections.abc import Mapping

import polars as pl

from dementia_kit.evaluation.published import holm, wilcoxon
from dementia_kit.reports import privacy
from dementia_kit.reports.numbers import VALUE_METRICS, number, side_by_side
from dementia_kit.reports.page import Page

_PROTOCOLS = {
    "one_step": ("One step ahead, from all earlier years", pl.col("years_ahead") == 1),
    "from_origin": ("One to three years ahead, from the first visit alone", pl.col("origin_years") == 0),
}


def _errors(pairs: pl.DataFrame, name: str, ours: str) -> pl.DataFrame:
    """Each model's metrics as means over folds, and the p value of its people's errors against ours."""
    actual, miss = pl.col("actual"), (pl.col("forecast") - pl.col("actual")).abs()
    rows = pairs.select("model", "fold", "person", forecast=name, actual=f"{name}_observed").drop_nulls()
    folds = rows.group_by("model", "fold", maintain_order=True).agg(
        mae=miss.mean(),
        mape=(miss / actual.abs()).filter(actual != 0).mean(),
        r2=pl.when(actual.var() > 0).then(1 - miss.pow(2).mean() / actual.var(0)),
    )
    people = (
        rows.group_by("model", "person").agg(miss.mean()).sort("person").pivot("model", index="person").drop_nulls()
    )
    means = folds.group_by("model", maintain_order=True).agg(pl.col("mae", "mape", "r2").mean())
    p_values = [
        None if model == ours else wilcoxon(people[ours].to_numpy(), people[model].to_numpy())
        for model in means["model"]
    ]
    return means.select(
        pl.lit(name).alias("variable"), pl.all(), p=pl.Series(p_values, dtype=pl.Float64), people=people.height
    )


def add_errors(page: Page, predictions: pl.DataFrame, targets: Mapping[str, str], ours: str) -> None:
    for protocol, (title, chosen) in _PROTOCOLS.items():
        pairs = predictions.filter(chosen)
        if not (tables := [_errors(pairs, name, ours) for name in targets if pairs[f"{name}_observed"].count()]):
            continue
        table = privacy.enough(pl.concat(tables))
        adjusted = (
            pl.col("p").map_batches(lambda p: pl.Series(holm(p.fill_null(1).to_numpy())), pl.Float64).over("model")
        )
        table = table.with_columns(p=pl.when(pl.col("p").is_not_null()).then(adjusted))
        shown = [
            (
                targets[name],
                model,
                number(mae),
                "-" if mape is None else f"{mape:.1%}",
                number(r2, 0.5),
                "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
            )
            for name, model, mae, mape, r2, p, _ in table.rows()
        ]
        caption = (
            f"{title}: means over folds, in each measure's own unit. MAPE leaves out observed zeros. "
            f"p is Wilcoxon's test of people's errors against {ours}, Holm-adjusted over measures."
        )
        page.table(
            protocol, caption, pl.DataFrame(shown, ["Measure", "Model", "MAE", "MAPE", "R²", "p"], orient="row"), table
        )


def add_courses(page: Page, table_name: str, by: str, ours: pl.DataFrame, targets: Mapping[str, str]) -> None:
    """Each group's observed and forecast change. `by` names the model."""
    tables = []
    for name in targets:
        observed, forecast, last = pl.col(f"{name}_observed"), pl.col(name), pl.col(f"{name}_last")
        rows = (
            ours.filter(observed.is_not_null(), origin_years=0)
            .group_by("group")
            .agg(
                r=pl.corr(observed, forecast),
                observed=(observed - last).sum() / pl.col("years_ahead").sum(),
                forecast=(forecast - last).sum() / pl.col("years_ahead").sum(),
                people=pl.col("person").n_unique(),
            )
        )
        tables.append(rows.sort("group").select(pl.lit(name).alias("variable"), pl.all()))
    table = privacy.enough(pl.concat(tables))
    shown = [
        (targets[name], group, number(r, 0.5), number(observed), number(forecast))
        for name, group, r, observed, forecast, _ in table.rows()
    ]
    headings = ["Measure", "Group", "Pearson's r", "Observed change a year", "Forecast change a year"]
    caption = f"Forecasts from the first visit by {by}, against what was observed. Persistence alone gives a high r."
    page.table(table_name, caption, pl.DataFrame(shown, headings, orient="row"), table)


def add_svm(page: Page, folds: pl.DataFrame) -> None:
    metrics = folds.columns[1:]
    table = folds.group_by("Inputs", maintain_order=True).agg(
        pl.col(metrics).mean(), pl.col(metrics).std().name.suffix(" SD")
    )
    shown = [
        {"Inputs": row["Inputs"]} | {name: f"{row[name]:.3f} ± {row[f'{name} SD']:.3f}" for name in metrics}
        for row in table.iter_rows(named=True)
    ]
    page.table(
        "amyloid_svm",
        "Telling amyloid status with an SVM: the mean and SD over folds. This is not a forecast of decline.",
        pl.DataFrame(shown),
        table,
    )


def add_defaults(page: Page, scores: pl.DataFrame, targets: Mapping[str, str]) -> None:
    scores = scores.filter(pl.col("target").is_in(targets), by="all")
    page.section("Ours, under the right defaults")
    page.text(
        "Here visits keep their real times, each forecast has a fixed origin, "
        "and every declared input is used, amyloid included. "
        "R² of change shows how much of a high R² is mere persistence."
    )
    shown = side_by_side(scores, (*VALUE_METRICS, "r2_change"), targets).drop("Forecasts", strict=False)
    page.table(
        "right_defaults",
        "Up to 3.5 years ahead, in five folds by person, with 95% intervals over people.",
        shown,
        scores,
    )
