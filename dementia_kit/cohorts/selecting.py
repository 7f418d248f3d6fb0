"""Reshaping a built cohort: a preset's selection and grid, and the cohort as it stood on a date."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import polars as pl

from dementia_kit.cohorts.cohort import Cohort, Step
from dementia_kit.errors import InputError, listed
from dementia_kit.settings import Settings
from dementia_kit.sources.expressions import evaluate, people_where, references


class Selection(Settings):
    """A preset's rule of eligibility. Unlike a source's, it may look at a person's whole record."""

    reason: str
    """Why the others are left out."""
    people: str | None = None
    """An SQL aggregate over a person's visits, true for people to keep."""
    visits: str | None = None
    """An SQL expression, true for visits to keep."""


def noted(cohort: Cohort, **changes: Any) -> Cohort:
    """The cohort with these changes to its provenance."""
    return replace(cohort, provenance=cohort.provenance.model_copy(update=changes))


def _after(cohort: Cohort, step: str, visits: pl.DataFrame) -> Cohort:
    """The cohort of these visits, with time counted from each person's first, and the step on record."""
    if visits.is_empty():
        raise InputError(f'Nobody is left at the step "{step}".\nThis preset does not suit this cohort.')
    cohort, years = cohort.with_visits(visits), pl.col("years")
    skipped = visits.group_by("person", maintain_order=True).agg(years.first())["years"]
    shifted = {
        "followed": pl.col("followed") - skipped,
        "entry": pl.col("entry") + pl.duration(days=pl.lit(skipped * 365.25).round()),
    }
    people = cohort.people.with_columns(**{name: value for name, value in shifted.items() if name in cohort.people})
    cohort = replace(cohort, visits=visits.with_columns(years - years.first().over("person")), people=people)
    return noted(cohort, steps=(*cohort.provenance.steps, Step(step=step, people=people.height, visits=visits.height)))


def select(cohort: Cohort, rules: Sequence[Selection]) -> Cohort:
    for rule in rules:
        visits, sql = cohort.visits, rule.people or rule.visits or "true"
        if lacking := set(references(sql)) - set(visits.columns):
            raise InputError(f"The preset selects people by {listed(sorted(lacking))}, which this cohort lacks.")
        named = visits.select("person", *references(sql))
        keep = visits["person"].is_in(people_where(sql, named).implode()) if rule.people else evaluate(sql, named)
        cohort = _after(cohort, f"Less: {rule.reason}", visits.filter(keep.fill_null(False)))
    return cohort


def on_grid(cohort: Cohort, steps: int) -> Cohort:
    """Each visit on its nearest whole year, the nearer of two that collide. A year with no visit is an empty one."""
    years, step = pl.col("years"), (pl.col("years") + 0.5).floor()
    nearest = cohort.visits.sort("person", step, (years - step).abs(), maintain_order=True).with_columns(years=step)
    grid = cohort.people.select("person").join(
        pl.DataFrame({"years": range(steps)}, {"years": pl.Float64}), how="cross"
    )
    visits = grid.sort("person", "years").join(
        nearest.unique(["person", "years"], keep="first"), on=["person", "years"], how="left", maintain_order="left"
    )
    static = [name for name, variable in cohort.source.variables.items() if variable.static]
    visits = visits.with_columns(pl.col(name).forward_fill().over("person") for name in static)
    if "age" in visits:
        visits = visits.with_columns(age=pl.col("age").first().over("person") + years)
    return _after(cohort, f"On a grid of {steps} yearly steps, empty ones included", visits)


def as_of(cohort: Cohort, day: date) -> Cohort:
    """What was known on `day`: no later visit, death or contact."""
    people = cohort.people.with_columns(left=(day - pl.col("entry")).dt.total_days() / 365.25)
    visits = cohort.visits.filter(pl.col("years") <= people["left"].gather(cohort.person_of))
    if "followed" in people:
        known = pl.col("followed") <= pl.col("left")
        # Where only the dead have an end of follow-up, keeping one for those who die later would mark them out.
        contacts = people.filter(~pl.col("died"))["followed"].is_not_null().any()
        later = pl.when(pl.col("followed").is_not_null() & contacts).then("left")
        people = people.with_columns(
            died=pl.col("died") & known.fill_null(False), followed=pl.when(known).then("followed").otherwise(later)
        )
    return replace(cohort, people=people.drop("left")).with_visits(visits)
