"""From a table of visits to a checked cohort, forecasts of diagnosis and scores, and an honest report.

Each command of `dkit` is a function here. They load on first use, so building a cohort never imports torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dementia_kit.errors import InputError as InputError

if TYPE_CHECKING:
    from dementia_kit.cohorts.cohort import Cohort as Cohort
    from dementia_kit.models.forecaster import Forecaster as Forecaster
    from dementia_kit.studies.building import build_cohort as build_cohort
    from dementia_kit.studies.comparing import compare as compare
    from dementia_kit.studies.demonstrating import demo as demo
    from dementia_kit.studies.exporting import export as export
    from dementia_kit.studies.inspecting import inspect as inspect
    from dementia_kit.studies.listing import plugins as plugins
    from dementia_kit.studies.predicting import impute as impute
    from dementia_kit.studies.predicting import predict as predict
    from dementia_kit.studies.replicating import replicate as replicate
    from dementia_kit.studies.results import Run as Run
    from dementia_kit.studies.results import report as report
    from dementia_kit.studies.running import fit as fit
    from dementia_kit.studies.running import run as run
    from dementia_kit.studies.simulating import simulate as simulate
    from dementia_kit.studies.tuning import tune as tune
    from dementia_kit.studies.validating import validate as validate

_HOMES = {
    "Cohort": "cohorts.cohort",
    "Forecaster": "models.forecaster",
    "Run": "studies.results",
    "build_cohort": "studies.building",
    "compare": "studies.comparing",
    "demo": "studies.demonstrating",
    "export": "studies.exporting",
    "fit": "studies.running",
    "impute": "studies.predicting",
    "inspect": "studies.inspecting",
    "plugins": "studies.listing",
    "predict": "studies.predicting",
    "replicate": "studies.replicating",
    "report": "studies.results",
    "run": "studies.running",
    "simulate": "studies.simulating",
    "tune": "studies.tuning",
    "validate": "studies.validating",
}

if not TYPE_CHECKING:
    __all__ = ["InputError", *_HOMES]

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
