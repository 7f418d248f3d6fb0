"""`dkit predict` and `dkit impute`."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from dementia_kit import outputs
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError, listed
from dementia_kit.models import Queries
from dementia_kit.models.devices import resolve
from dementia_kit.models.forecaster import Forecaster
from dementia_kit.outputs import Location
from dementia_kit.progress import log
from dementia_kit.sources.description import Source
from dementia_kit.sources.plan import Plan
from dementia_kit.sources.queries import LONGEST_HORIZON, read_queries
from dementia_kit.sources.tables import Raw
from dementia_kit.studies.building import FileOptions, read_cohort, reading_of
lazy from dementia_kit.models.explaining import movers
lazy from dementia_kit.reports.person_page import person_page

Table = Raw | Sequence[Raw] | Cohort


def _for_new_people(model: Forecaster) -> Source:
    """The model's source, less the outcomes and the columns that the model does not read.

    Its rules of eligibility go too: they could drop the very visit that a horizon counts from.
    """
    source, plan = model.source, Plan(model.source)
    wanted = {*model.coding.layout.variables, "age", "status", *plan.times}
    for key in reversed(plan.derived):
        wanted |= set(plan.derived[key].inputs.values()) if key in wanted else set()
    variables = {name: variable for name, variable in source.variables.items() if name in wanted}
    return source.model_copy(
        update={"variables": variables, "follow_up": None, "site": (), "keep": (), "features": {}, "subgroups": ()}
    )


def _read(model: Forecaster, table: Table, source: Source, options: Mapping[str, Any]) -> Cohort:
    cohort = table if isinstance(table, Cohort) else read_cohort(table, source, options)
    for note in cohort.provenance.notes:
        log.info(note)
    for above, step in pairwise(() if cohort is table else cohort.provenance.steps):
        if step.visits < above.visits:
            log.warning('%d rows of the table are left out at the step "%s".', above.visits - step.visits, step.step)
    inputs = [
        *dict.fromkeys(model.coding.layout.variables),
        *["age"] * bool(model.coding.age),
        *["status"] * bool(model.coding.levels),
    ]
    if blank := [name for name in inputs if name not in cohort.visits or not cohort.visits[name].count()]:
        log.warning("The table has no value of %s, so forecasts do without.", listed(blank))
    return cohort


def _forecasts(model: Forecaster, cohort: Cohort, queries: pl.DataFrame, device: str) -> pl.DataFrame:
    ends = cohort.visits.select("person").with_row_index("origin").unique("person", keep="last")
    origins = queries.join(ends, on="person", how="left", maintain_order="left")["origin"].to_numpy().astype(np.int64)
    table = queries.hstack(model.forecast(cohort, Queries(origins, queries["years_ahead"].to_numpy()), device))
    if "risk_onset" in table and not model.coding.deaths:
        table = table.with_columns(risk_assumes=pl.lit("alive: deaths were not recorded"))
    return table.with_columns(extrapolated=pl.col("years_ahead") > model.training.horizon)


def _at_horizons(cohort: Cohort, horizons: Sequence[float]) -> pl.DataFrame:
    if not len(horizons) or not all(0 <= horizon <= LONGEST_HORIZON for horizon in horizons):
        raise InputError(f"Expected horizons of 0 to {LONGEST_HORIZON} years, found {listed(horizons)}.")
    ahead = pl.DataFrame({"years_ahead": [float(horizon) for horizon in horizons]})
    return cohort.people.select("person").join(ahead, how="cross", maintain_order="left_right")


def _write_page(model: Forecaster, person: Cohort, horizon: float, device: str, output: Location) -> None:
    fan = _forecasts(model, person, _at_horizons(person, np.linspace(horizon / 20, horizon, 20).tolist()), device)
    page = person_page(
        person,
        fan,
        model.coding.levels,
        *movers(model, person, horizon, device),
        model.training.simulated,
        model.training.cautions,
    )
    with outputs.new_file(output) as draft:
        draft.write_text(page.html(), encoding="utf-8")


def predict(
    model: Location | Forecaster,
    table: Table,
    output: Location | None = None,
    *,
    horizon: float | Sequence[float] | None = None,
    at: Raw | None = None,
    person: str | None = None,
    device: str = "cpu",
    **options: Unpack[FileOptions],
) -> pl.DataFrame:
    """Forecast from each person's last visit in a raw table: at each `horizon` in years, or for the queries `at`.

    With `person`, only that person is forecast, and an `output` that ends in .html is their page.
    """
    paged = output is not None and Path(output).suffix.lower() == ".html"
    if paged and (person is None or at is not None):
        raise InputError("A page shows one person. Pass --person ID, and --horizon in place of --at.")
    if (horizon is None) == (at is None) and not paged:
        raise InputError("Expected either --horizon 1,3,5 or --at QUERIES.csv.")
    if output is not None:
        outputs.check_replaceable(output, folder=False) if paged else outputs.check_table_path(output)
    model, device = Forecaster.load(model), resolve(device)
    cohort = _read(model, table, _for_new_people(model), options)
    if person is not None:
        if person not in cohort.people["person"]:
            raise InputError(f"The table has no person {person}. Spell the id as it is there.")
        cohort = cohort.of_people((cohort.people["person"] == person).to_numpy())
    if at is None:
        queries = _at_horizons(
            cohort, np.atleast_1d(min(5, model.training.horizon) if horizon is None else horizon).tolist()
        )
    else:
        queries = read_queries(at, reading_of({**options, "sheet": None}), cohort.people["person"])
    forecasts = _forecasts(model, cohort, queries, device)
    if beyond := forecasts["extrapolated"].sum():
        log.warning(
            "%s forecasts reach past the %g years that training covered, and are marked `extrapolated`.",
            f"{beyond:,}",
            model.training.horizon,
        )
    if output is not None and paged:
        _write_page(model, cohort, float(queries["years_ahead"].to_numpy().max()), device, output)
    elif output is not None:
        outputs.write_table(forecasts, output)
    return forecasts


def impute(
    model: Location | Forecaster,
    table: Table,
    output: Location | None = None,
    *,
    device: str = "cpu",
    **options: Unpack[FileOptions],
) -> pl.DataFrame:
    """The table's visits with the gaps in the model's numeric inputs filled. `NAME_imputed` says which cells were."""
    if output is not None:
        outputs.check_table_path(output)
    model = Forecaster.load(model)
    cohort = _read(model, table, model.source.model_copy(update={"follow_up": None, "site": ()}), options)
    fills = {
        name: pl.Series(fill).round_sig_figs(6)
        for name, fill in model.impute(cohort, resolve(device)).items()
        if name in cohort.visits
    }
    filled = cohort.visits.with_columns(
        *(pl.col(name).fill_null(fill) for name, fill in fills.items()),
        *(pl.col(name).is_null().alias(f"{name}_imputed") for name in fills),
    )
    if output is not None:
        outputs.write_table(filled, output)
    return filled
