"""The experiment of Liu et al. 2025."""

import polars as pl

from dementia_kit.errors import InputError
from dementia_kit.reports import drawing
from dementia_kit.reports.liu2025 import add_defaults, add_protocol
from dementia_kit.reports.page import Page
from dementia_kit.reports.people import add_flow
from dementia_kit.studies.experiment import Experiment
from dementia_kit.studies.splitting import split_people

_HORIZONS = (3.0, 10.0)


def examples(predictions: pl.DataFrame) -> pl.DataFrame:
    """Each person's last visit, from the visits at least 3 years before, if the gap is 10 at most.

    The selection ends nobody at aMCI, so the last aMCI visit of those who go on to AD is an example too.
    """
    each, ahead = ("model", "fold", "person", pl.col("status") == "aMCI"), pl.col("years_ahead")
    then = pl.col("origin_years") + ahead
    to_last = predictions.filter(then > then.max().over(each) - 1e-6, ahead >= _HORIZONS[0])
    return to_last.filter(ahead == ahead.min().over(each), ahead <= _HORIZONS[1])


@drawing.style()
def replication(experiment: Experiment) -> Page:
    studies = {
        f"{imputer}, {features}": experiment.study({"imputer": imputer, "features": features})
        for features in ("cognition", "combined")
        for imputer in ("quadratic", "linear")
    }
    selected = list(studies.values())[-1].cohort  # its cautions name the combined set's leaks
    splits = [
        split_people(selected, experiment.folds, experiment.seed + repeat) for repeat in range(experiment.repeats)
    ]
    if not selected.visits["years"].is_between(*_HORIZONS).any():
        raise InputError(
            "Nobody whom the paper would select has visits 3 to 10 years apart, so there is nothing to score."
        )
    _, predictions = experiment.cross_validate(
        selected, {name: study.recipe for name, study in studies.items()}, splits
    )
    page = experiment.page("Replication of Liu et al. 2025", selected)
    page.section("Ours, under the paper's protocol")
    add_flow(page, selected.attrition())
    add_protocol(page, examples(predictions), selected.levels)
    add_defaults(page, experiment.right_defaults({"imputer": "linear", "encoder": "lstm"}, _HORIZONS)[0])
    return page
