"""Tables that describe a cohort's people, for the report."""

from collections.abc import Sequence

import polars as pl

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.models.forecaster import Forecaster

_MOST_LEVELS = 8
_SUMMARY = {
    "variable": pl.String,
    "level": pl.String,
    "group": pl.String,
    "people": pl.Int64,
    "of": pl.Int64,
    "mean": pl.Float64,
    "sd": pl.Float64,
}


def first_visits(cohort: Cohort) -> pl.DataFrame:
    return cohort.visits.filter(pl.col("person").is_first_distinct())


def _classes(values: pl.Series) -> pl.Series:
    """A variable as a few named classes: its own levels, or either side of its median."""
    if values.dtype == pl.String:
        return values
    if values.drop_nulls().n_unique() <= 3:
        return values.cast(pl.String).str.strip_suffix(".0")
    middle = float(f"{values.median():.2g}")  # type: ignore[str-bytes-safe]
    return (values > middle).replace_strict({True: f"over {middle:g}", False: f"{middle:g} or less"}, default=None)


def subgroups(cohort: Cohort) -> pl.DataFrame:
    """Each person's subgroups, by what was known at their first visit."""
    first, source = first_visits(cohort), cohort.source
    columns = {"Age": first["age"]} if "age" in first else {}
    static = [name for name, own in source.variables.items() if own.static and first[name].n_unique() <= _MOST_LEVELS]
    columns |= {source.label(name): first[name] for name in source.subgroups or static[:4]}
    columns |= {"Site": cohort.people["site"]} if "site" in cohort.people else {}
    classes = {
        f"subgroup: {name}": _classes(values) for name, values in columns.items() if values.drop_nulls().n_unique() > 1
    }
    return first.select("person").with_columns(**classes)


def table_one(cohort: Cohort, names: Sequence[str], groups: pl.Series) -> pl.DataFrame:
    """At the first visit, in each group: a number's mean and SD, or how many have each level."""
    follow_up = cohort.visits.group_by("person", maintain_order=True).agg(visits=pl.len(), years=pl.col("years").last())
    first, rows = first_visits(cohort), list[tuple[object, ...]]()
    columns = {"Visits": follow_up["visits"], "Years followed": follow_up["years"]} | (
        {"Age": first["age"]} if "age" in first else {}
    )
    columns |= {cohort.source.label(name): first[name] for name in names}
    for label, values in columns.items():
        binary = (
            label in map(cohort.source.label, names)
            and values.dtype != pl.String
            and values.drop_nulls().is_in([0.0, 1.0]).all()
        )
        for group in groups.drop_nulls().unique(maintain_order=True):
            own = values.filter(groups == group).drop_nulls()
            if values.dtype == pl.String:
                common = own.rename("level").value_counts().sort(-pl.col("count").cast(int), "level").head(_MOST_LEVELS)
                rows += [(label, level, group, count, len(own), None, None) for level, count in common.rows()]
            elif binary:
                rows.append((label, "", group, int(own.sum()), len(own), None, None))
            else:
                rows.append((label, None, group, len(own), len(own), own.mean(), own.std()))
    return pl.DataFrame(rows, _SUMMARY, orient="row")


def describe(cohort: Cohort, model: Forecaster) -> dict[str, pl.DataFrame]:
    source, visits, first = cohort.source, cohort.visits, first_visits(cohort)
    inputs = [name for name in model.recipe.variables if name in visits]
    shown = [
        name
        for name, own in source.variables.items()
        if (name in inputs and (own.static or own.forecast or len(inputs) <= 15)) or name in source.subgroups
    ]
    groups = first["status"].fill_null("unknown") if cohort.levels else pl.repeat("everyone", first.height, eager=True)
    seen = [visits.select("person", known=pl.col(name).is_not_null()) for name in inputs]
    last = visits.group_by("person").agg(pl.col("years").max())["years"]
    years = range(int(last.to_numpy().max()) + 1)
    return {
        "flow": cohort.attrition(),
        "baseline": table_one(cohort, shown, groups),
        "missing": pl.DataFrame(
            [(source.label(name), own["known"].sum(), own.height) for name, own in zip(inputs, seen, strict=True)],
            {"variable": pl.String, "observed": pl.Int64, "visits": pl.Int64},
            orient="row",
        ),
        "follow_up": pl.DataFrame({"years": years, "people": [(last >= year).sum() for year in years]}),
        "subgroups": subgroups(cohort),
    }
