"""`dkit fit` and `dkit run`."""

import hashlib
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Unpack

from dementia_kit import outputs
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.models import forecaster
from dementia_kit.models.fitting import fit_many
from dementia_kit.models.forecaster import Forecaster
from dementia_kit.models.pool import Pool
from dementia_kit.models.recipe import Recipe
from dementia_kit.outputs import Location
from dementia_kit.studies import results
from dementia_kit.studies.forecasting import forecast_held_out
from dementia_kit.studies.options import ModelOptions, plan_study
from dementia_kit.studies.results import Run
from dementia_kit.studies.splitting import By, Split, split_people
from dementia_kit.studies.tuning import search


def fit(
    cohort: Location | Cohort = "cohort", output: Location | None = None, **options: Unpack[ModelOptions]
) -> Forecaster:
    """Fit a model on everyone in a cohort, and save it to any `output`."""
    if output is not None:
        outputs.check_folder(output, forecaster.MANIFEST)
    study = plan_study(cohort, options)
    with Pool.open(study.compute, output) as pool:
        [model] = fit_many(study.cohort, [(study.recipe, lambda everyone: everyone)], pool)
        if output is not None:
            model.save(output)
    return model


def _fold_digest(split: Split) -> str:
    return hashlib.sha256(split.folds.astype("<i8").tobytes()).hexdigest()


def run(
    cohort: Location | Cohort = "cohort",
    output: Location | None = None,
    *,
    folds: int = 5,
    split: By = "people",
    cut: date | None = None,
    tune: int = 0,
    under: Location | None = None,
    **options: Unpack[ModelOptions],
) -> Run:
    """Cross-validate a model beside the baselines, fit the final model, and write the run to any `output`.

    With `under` in place of `output`, the run goes in that folder, named for its model and settings.
    `tune` is a number of trials, searched inside each fold's training people.
    """
    study = plan_study(cohort, options)
    cohort, recipe = study.cohort, study.recipe
    parts = split_people(cohort, folds, recipe.seed, split, cut)
    if output is None and under is not None:
        settings = f"{cohort.digest} {recipe.model_dump_json()} {_fold_digest(parts)} {tune} {study.search}"
        output = Path(under, f"{recipe.label.replace('+', '-')}-{hashlib.sha256(settings.encode()).hexdigest()[:8]}")
    if output is not None:
        outputs.check_folder(output, results.MANIFEST)
    picks = [partial(parts.training, fold) for fold in [*range(parts.count), *[None] * (parts.cut is None)]]
    with Pool.open(study.compute, output) as pool:
        recipes: Sequence[Recipe] = [search(study, pick, tune, pool).recipe if tune else recipe for pick in picks]
        models = fit_many(cohort, list(zip(recipes, picks, strict=True)), pool)
        inputs = cohort.of_variables(recipe.variables)
        held_out = forecast_held_out([(models[fold], parts.scored(fold, inputs)) for fold in range(parts.count)], pool)
        design = {
            "split": split,
            "folds": parts.count,
            "fold_digest": _fold_digest(parts),
            "trials": tune,
            "cut": parts.cut,
        }
        done = results.gather(cohort, models[-1], held_out, design)
        return done if output is None else done.save(output)
