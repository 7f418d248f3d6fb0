"""`dkit validate`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from dementia_kit import outputs
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError, listed, unknown
from dementia_kit.models.compute import Compute
from dementia_kit.models.devices import resolve
from dementia_kit.models.finishing import Finisher
from dementia_kit.models.forecaster import Forecaster
from dementia_kit.models.pool import Pool
from dementia_kit.outputs import Location
from dementia_kit.progress import log
from dementia_kit.sources.description import Status
from dementia_kit.studies import results
from dementia_kit.studies.forecasting import forecast_held_out
from dementia_kit.studies.results import Run
from dementia_kit.studies.splitting import split_people

_SHIFT = {
    "variable": pl.String,
    "people": pl.Int64,
    "training_mean": pl.Float64,
    "mean": pl.Float64,
    "shift": pl.Float64,
    "sd_ratio": pl.Float64,
}


def _with_names(cohort: Cohort, model: Forecaster, mapping: Mapping[str, str]) -> Cohort:
    """The cohort with its variables under the model's names."""
    known, wanted = cohort.source.variables, model.source.variables
    for theirs, ours in mapping.items():
        if theirs not in known:
            raise unknown("variable of the cohort", theirs, known)
        if ours not in model.recipe.variables:
            raise unknown("input of the model", ours, model.recipe.variables)
    if len(set(mapping.values())) < len(mapping):
        raise InputError("--map gives two of the cohort's variables one name. Keep one of them.")
    names = {name: mapping.get(name, name) for name in known if name in mapping or name not in mapping.values()}
    for theirs, ours in ((theirs, ours) for theirs, ours in names.items() if ours in model.recipe.variables):
        limits, values = wanted[ours].range, cohort.visits[theirs]
        if known[theirs].kind != wanted[ours].kind or (limits and not values.drop_nulls().is_between(*limits).all()):
            expected = "numbers from {:g} to {:g}".format(*limits) if limits else f"a {wanted[ours].kind}"
            raise InputError(
                f"The model expects {expected} as {ours}, and the cohort's {theirs} holds others.\n"
                "Convert it with `sql` in the cohort's source."
            )
    source = cohort.source.model_copy(
        update={
            "variables": {ours: known[theirs] for theirs, ours in names.items()},
            "subgroups": tuple(names[name] for name in cohort.source.subgroups if name in names),
        }
    )
    return replace(cohort, source=source, visits=cohort.visits.drop(known.keys() - names.keys()).rename(names))


def _with_statuses(cohort: Cohort, model: Forecaster, mapping: Mapping[str, str]) -> Cohort:
    """The cohort with its statuses as the model's."""
    levels = model.coding.levels
    for theirs, ours in mapping.items():
        if theirs not in cohort.levels:
            raise unknown("status of the cohort", theirs, cohort.levels)
        if ours not in levels:
            raise unknown("status of the model", ours, levels)
    if not (levels and cohort.levels):
        return cohort
    visits = cohort.visits.with_columns(pl.col("status").replace(dict(mapping)))
    if strays := [level for level in cohort.levels if level not in levels and level in visits["status"]]:
        raise InputError(
            f"The cohort has the statuses {listed(strays)}, and the model knows {listed(levels)}.\n"
            f"Say which each is, such as --map-status {strays[0]}={levels[0]}."
        )
    source = cohort.source.model_copy(update={"status": Status(column=("status",), levels=levels)})
    return replace(cohort, source=source, visits=visits)


def _shift(cohort: Cohort, model: Forecaster) -> pl.DataFrame:
    """Each numeric input's mean here and in training. `shift` is the difference in training SDs."""
    rows = []
    for number in (*filter(None, [model.coding.age]), *model.coding.numbers):
        seen = cohort.visits.select("person", number.name).drop_nulls() if number.name in cohort.visits else None
        if seen is None or seen.is_empty():
            rows.append([number.name, 0, number.mean, None, None, None])
        else:
            values = seen[number.name].to_numpy()
            rows.append(
                [
                    number.name,
                    seen["person"].n_unique(),
                    number.mean,
                    values.mean(),
                    number.encode(values).mean(),
                    values.std() / number.sd,
                ]
            )
    for category in model.coding.categories:
        held = cohort.visits.drop_nulls(category.name)["person"].n_unique() if category.name in cohort.visits else 0
        rows.append([category.name, held, None, None, None, None])
    return pl.DataFrame(rows, _SHIFT, orient="row")


def _recalibrated(model: Forecaster, cohort: Cohort, device: str) -> Forecaster:
    """The model with its members' weights, probabilities and intervals fitted anew on these people."""
    panel = model.coding.encode(cohort)
    pairs = panel.pairs(40_000)
    finisher = Finisher(model.coding, panel, pairs, model.coding.novel(cohort))
    finish = finisher.fit(
        model.members(panel, pairs, device), calibrate=True, whole_steps=model.recipe.build().whole_steps
    )
    if "widths" in finish:  # a variable that these people lack keeps its intervals
        lacking = np.isnan(panel.scores[pairs.target]).all(axis=0)
        finish["widths"][lacking] = model.finish["widths"][lacking]
    return replace(model, finish=finish)


def validate(
    model: Location | Forecaster,
    cohort: Location | Cohort,
    output: Location | None = None,
    *,
    mapping: Mapping[str, str] | None = None,
    statuses: Mapping[str, str] | None = None,
    recalibrate: bool = False,
    device: str = "cpu",
) -> Run:
    """Score a fitted model on other people. `mapping` and `statuses` go from the cohort's names to the model's.

    With `recalibrate`, each fifth of the people is scored after recalibrating on the rest, and the run's model is
    recalibrated on all of them.
    """
    if output is not None:
        outputs.check_folder(output, results.MANIFEST)
    model, cohort, device = Forecaster.load(model), Cohort.load(cohort), resolve(device)
    cautions = []
    if model.training.digest == cohort.of_variables(model.recipe.variables).digest:
        cautions.append(
            "This is the cohort that the model was trained on, so these scores flatter it and validate nothing."
        )
    elif model.training.simulated:
        cautions.append("The model was trained on simulated people.")
    cohort = _with_statuses(_with_names(cohort, model, mapping or {}), model, statuses or {})
    shift = _shift(cohort, model)
    if absent := shift.filter(people=0)["variable"].to_list():
        cautions.append(f"This cohort lacks the model's inputs {listed(absent)}, so the forecasts do without them.")
    panel = model.coding.encode(cohort)
    if not ((panel.number > 0) & ((panel.status >= 0) | np.isfinite(panel.scores).any(axis=1))).any():
        raise InputError(
            "No later visit in this cohort holds anything that the model forecasts.\n"
            "Match their names with --map COHORT=MODEL."
        )
    for caution in cautions:
        log.warning(caution)
    folds = [(model, cohort)]
    if recalibrate:
        split = split_people(cohort)
        folds = [
            (_recalibrated(model, split.training(fold, cohort), device), split.scored(fold, cohort))
            for fold in range(split.count)
        ]
        model = _recalibrated(model, cohort, device)
    held_out = forecast_held_out(folds, Pool(Compute.model_validate({"workers": 1, "device": device})))
    design = {"split": "external", "folds": len(folds), "cautions": cautions}
    done = results.gather(cohort, model, held_out, design, shift=shift)
    return done if output is None else done.save(output)
