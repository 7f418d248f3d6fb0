"""`dkit compare`."""

from collections.abc import Sequence

import polars as pl

from dementia_kit import outputs
from dementia_kit.errors import InputError
from dementia_kit.evaluation.scoring import Scorer
from dementia_kit.outputs import Location
from dementia_kit.studies.results import Run

_PAIR = ("person", "fold", "origin_years", "years_ahead", "status")


def compare(runs: Sequence[Location | Run], output: Location | None = None) -> pl.DataFrame:
    """Each run's scores, and its paired `gain` over the first run, which is positive where it is better."""
    if len(runs) < 2:
        raise InputError("Expected two runs or more to compare.")
    loaded = [Run.load(run) for run in runs]
    names = [run.folder.name if run.folder else run.facts.label for run in loaded]
    names = [name if names.count(name) == 1 else f"{name} ({place})" for place, name in enumerate(names, 1)]
    first = loaded[0]
    for name, run in zip(names[1:], loaded[1:], strict=True):
        if run.facts.cohort != first.facts.cohort or run.facts.levels != first.facts.levels:
            raise InputError(
                f"{names[0]} and {name} were run on different people or visits, "
                "so they cannot be paired.\nRun both on one cohort."
            )
        if not run.own.select(_PAIR).equals(first.own.select(_PAIR)):
            raise InputError(
                f"{names[0]} and {name} have different folds.\nRun both with the same --seed, --folds and --split."
            )
    targets = [name for name in first.facts.targets if all(name in run.facts.targets for run in loaded)]
    tables = [run.own.with_columns(model=pl.lit(name)) for name, run in zip(names, loaded, strict=True)]
    scores = (
        Scorer(pl.concat(tables, how="diagonal"), first.facts.levels, targets, names[0])
        .scores()
        .filter(pl.col("metric") != "coverage")
    )
    if scores["gain"].count() == 0:
        raise InputError("These runs forecast nothing in common.")
    scores = scores.with_columns(data=pl.lit("simulated")) if first.facts.simulated else scores
    if output is not None:
        outputs.write_table(scores, output)
    return scores
