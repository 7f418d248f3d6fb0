"""`dkit export`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from dementia_kit import outputs
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.models.coding import Coding
from dementia_kit.models.recipe import Recipe
from dementia_kit.models.summaries import summarise
from dementia_kit.outputs import Location
from dementia_kit.studies.options import choose_variables
from dementia_kit.studies.splitting import split_people


def export(
    cohort: Location | Cohort = "cohort",
    output: Location | None = None,
    *,
    features: str | Sequence[str] | None = None,
    folds: int = 5,
    seed: int = 0,
) -> pl.DataFrame:
    """One flat row for each visit and later visit, in the folds that `run` would use. Nothing in it is fitted.

    Columns that start with `target_` hold what was found at the later visit. The rest are known at the origin.
    """
    cohort = Cohort.load(cohort)
    names, visits, declared = choose_variables(cohort, features, None)[0], cohort.visits, cohort.source.variables
    panel = Coding.fit(cohort, Recipe()).encode(cohort)
    changing = [name for name in names if declared[name].kind == "number" and not declared[name].static]
    summaries = summarise(
        panel, visits.select(changing).to_numpy() if changing else np.zeros((visits.height, 0)), extremes=True
    )
    carried = [name for name in ("age", "status", *names) if name in visits and name not in changing]
    known = visits.select(
        "person",
        pl.col("years").alias("origin_years"),
        *(pl.col(name).forward_fill().over("person") for name in carried),
    ).with_columns(
        pl.Series(f"{name}_{kind}", values[:, place], nan_to_null=True)
        for place, name in enumerate(changing)
        for kind, values in summaries.items()
    )
    pairs, found = (
        panel.pairs(),
        [*["status"] * bool(cohort.levels), *(name for name in names if declared[name].forecast)],
    )
    fold = split_people(cohort, folds, seed).folds[panel.person[pairs.origin]]
    rows = (
        known[pairs.origin]
        .insert_column(1, pl.Series("fold", fold))
        .insert_column(3, pl.Series("years_ahead", pairs.horizon))
    )
    rows = rows.with_columns(visits[name].gather(pairs.target).alias(f"target_{name}") for name in found)
    if output is not None:
        outputs.write_table(rows, output)
    return rows
