"""From a table of visits to a checked cohort, forecasts of diagnosis and scores, and an honest report.

Each command of `dkit` is a function here. They load on first use, so building a cohort never imports torch.
"""

from dementia_kit.errors import InputError
lazy from dementia_kit.cohorts.cohort import Cohort
lazy from dementia_kit.models.forecaster import Forecaster
lazy from dementia_kit.studies.building import build_cohort
lazy from dementia_kit.studies.comparing import compare
lazy from dementia_kit.studies.demonstrating import demo
lazy from dementia_kit.studies.exporting import export
lazy from dementia_kit.studies.inspecting import inspect
lazy from dementia_kit.studies.listing import plugins
lazy from dementia_kit.studies.predicting import impute, predict
lazy from dementia_kit.studies.replicating import replicate
lazy from dementia_kit.studies.results import Run, report
lazy from dementia_kit.studies.running import fit, run
lazy from dementia_kit.studies.simulating import simulate
lazy from dementia_kit.studies.tuning import tune
lazy from dementia_kit.studies.validating import validate

__all__ = [
    "Cohort",
    "Forecaster",
    "InputError",
    "Run",
    "build_cohort",
    "compare",
    "demo",
    "export",
    "fit",
    "impute",
    "inspect",
    "plugins",
    "predict",
    "replicate",
    "report",
    "run",
    "simulate",
    "tune",
    "validate",
]
