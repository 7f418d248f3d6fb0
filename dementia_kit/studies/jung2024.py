"""The experiment of Jung et al. 2024."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from dementia_kit.arrays import Bools
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import listed
from dementia_kit.evaluation.folds import assign_folds
from dementia_kit.evaluation.published import svm_metrics
from dementia_kit.models import Queries
from dementia_kit.models.forecaster import Forecaster
from dementia_kit.models.pool import Job
from dementia_kit.progress import log
from dementia_kit.registry import registry
from dementia_kit.reports import drawing, jung2024, regions
from dementia_kit.reports.page import Page
from dementia_kit.reports.people import table_one
from dementia_kit.reports.variables import add_trajectories, trajectories
from dementia_kit.studies import describing
from dementia_kit.studies.experiment import Experiment
from dementia_kit.studies.options import ModelOptions
from dementia_kit.studies.splitting import Split, split_people

_OURS = "decay+decay-gru"
_MODELS: dict[str, ModelOptions] = {
    _OURS: {},
    "GRU-M": {"imputer": "mean", "encoder": "gru", "settings": {"network.roll_out": "feed back", "network.hide": 0}},
    "M-RNN": {"imputer": "m-rnn", "encoder": "gru"},
    "SAITS": {"imputer": "saits", "encoder": "gru"},
}
_FEWEST_IN_A_GROUP = 20


def _scenarios(
    model: Forecaster, cohort: Cohort, positive: Bools, train: Bools, test: Bools
) -> list[dict[str, object]]:
    """The amyloid SVM on the first visit, on all visits, and on the first visit with the network's outputs."""
    panel = model.coding.encode(cohort)
    first = np.column_stack([panel.values, panel.age])[panel.starts]
    origins = np.flatnonzero(panel.later > 0)
    outputs = model.forecast(cohort, Queries(origins, np.ones(len(origins)))).select(
        target.name for target in model.coding.targets
    )
    later = {
        "1: first visit": first[:, :0],
        "2: all visits, mean-filled": panel.scores[panel.number > 0],
        "3: the network's outputs": outputs.to_numpy(),
    }
    return [
        {"Inputs": name, **svm_metrics(np.hstack([first, own.reshape(panel.people, -1)]), positive, train, test)}
        for name, own in later.items()
    ]


def _svm(
    experiment: Experiment, cohort: Cohort, amyloid: pl.Series, models: Sequence[Forecaster], splits: Sequence[Split]
) -> pl.DataFrame:
    known, positive = amyloid.is_not_null().to_numpy(), (amyloid == "positive").fill_null(False).to_numpy()
    held = [split.folds == fold for split in splits for fold in range(split.count)]
    jobs = (
        Job(_scenarios, (model, cohort, positive, known & ~own, known & own))
        for model, own in zip(models, held, strict=True)
    )
    return pl.DataFrame([row for rows in experiment.pool.run("Amyloid SVM", jobs, len(held)) for row in rows])


@drawing.style()
def replication(experiment: Experiment) -> Page:
    absent = [
        name for name, options in _MODELS.items() if options.get("imputer", "decay") not in registry().names("imputer")
    ]
    advice = (
        f"{' and '.join(absent)} are left out. To add them, "
        "run `pip install ./plugins/comparators` in a checkout of dementia-kit."
    )
    if absent:
        log.warning(advice)
    studies = {name: experiment.study(options) for name, options in _MODELS.items() if name not in absent}
    cohort, source = studies[_OURS].cohort, experiment.cohort.source
    first = describing.first_visits(cohort)
    amyloid = (
        first["amyloid"].cast(pl.String)
        if "amyloid" in first
        else pl.repeat(None, first.height, dtype=pl.String, eager=True)
    )
    has_amyloid = min((amyloid == level).sum() for level in ("positive", "negative")) >= max(
        _FEWEST_IN_A_GROUP, experiment.folds
    )
    groups = "Amyloid " + amyloid if has_amyloid else pl.repeat("Everyone", first.height, eager=True)
    split_people(experiment.cohort, experiment.folds)  # refuses too few people
    strata = groups.fill_null("").rank("dense").to_numpy()
    splits = [
        Split(assign_folds(strata, experiment.folds, experiment.seed + repeat)) for repeat in range(experiment.repeats)
    ]
    models, predictions = experiment.cross_validate(
        cohort, {name: study.recipe for name, study in studies.items()}, splits
    )

    page = experiment.page("Replication of Jung et al. 2024", cohort)
    targets = {name: source.label(name) for name in source.variables if f"{name}_observed" in predictions}
    mri = {name: label for name, label in targets.items() if source.variables[name].group == "mri"}
    lacking = ["the amyloid groups", "the amyloid SVM"] * (not has_amyloid) + ["relative change by region"] * (not mri)
    lacking += ["the brain outline"] * (not regions.can_draw(mri))
    page.section("Ours, under the paper's protocol")
    for note in [advice] * bool(absent) + [
        f"Left out, because this cohort has no data for them: {listed(lacking)}."
    ] * bool(lacking):
        page.text(note, "caution")
    baseline = describing.table_one(experiment.cohort, studies[_OURS].recipe.variables, groups)
    page.table(
        "baseline",
        "The people at their first visit: the mean (SD), or how many.",
        table_one(baseline, tuple(groups.drop_nulls().unique().sort())),
    )
    jung2024.add_errors(page, predictions, targets, _OURS)
    grouped = first.select("person", group=groups).drop_nulls()
    ours = predictions.filter(model=_OURS).join(grouped, on="person", maintain_order="left")
    add_trajectories(page, "Trajectories by group.", trajectories(ours, targets), targets)
    jung2024.add_courses(page, "courses", f"{_OURS}, which is never told amyloid", ours, targets)
    regions.add_regions(page, ours, first, mri)
    if has_amyloid:
        jung2024.add_svm(page, _svm(experiment, cohort, amyloid, models[_OURS], splits))
    scores, default = experiment.right_defaults({"imputer": "decay", "encoder": "decay-gru"}, (0, 3.5))
    jung2024.add_defaults(page, scores, targets)
    jung2024.add_courses(page, "courses_by_default", "blend", default.join(grouped, on="person"), targets)
    return page
