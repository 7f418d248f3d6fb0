"""`dkit demo`."""

from pathlib import Path
from typing import Unpack

from dementia_kit.outputs import Location
from dementia_kit.studies.building import build_cohort
from dementia_kit.studies.options import ModelOptions
from dementia_kit.studies.results import Run
from dementia_kit.studies.running import run
from dementia_kit.studies.simulating import simulate


def demo(
    output: Location = "demo", *, people: int = 657, diagnosis: bool = True, **options: Unpack[ModelOptions]
) -> Run:
    """Simulate a memory clinic, build its cohort and run it, as `clinic.csv`, `cohort` and `run` in `output`."""
    raw = simulate("smc", Path(output, "clinic.csv"), people=people, seed=options.get("seed") or 0, diagnosis=diagnosis)
    return run(build_cohort(raw, Path(output, "cohort")), Path(output, "run"), **options)
