"""`dkit replicate`."""

from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from dementia_kit import outputs
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.models.pool import Pool
from dementia_kit.outputs import Location
from dementia_kit.reports.page import Page
from dementia_kit.studies.building import build_cohort
from dementia_kit.studies.experiment import Experiment
from dementia_kit.studies.options import ComputeOptions, compute_of
from dementia_kit.studies.presets import load_preset
from dementia_kit.studies.simulating import simulate

MANIFEST = "replication.json"


def replicate(
    paper: str,
    cohort: Location | Cohort | None = None,
    output: Location | None = None,
    *,
    full: bool = False,
    people: int | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    seed: int = 0,
    **options: Unpack[ComputeOptions],
) -> Page:
    """Repeat a paper's experiment, on a cohort or on simulated people, and write its page and tables to any `output`.

    `full` takes the published sizes. The page's `tables` hold every number on it.
    """
    preset = load_preset(paper)
    if output is not None:
        outputs.check_folder(output, MANIFEST)
    if cohort is None:
        with TemporaryDirectory() as folder:
            count = people or (preset.full_people if full else preset.people)
            cohort = build_cohort(simulate(preset.simulator, Path(folder, "simulated.csv"), people=count, seed=seed))
    elif people:
        raise InputError("--people says how many to simulate. Leave it out, or give no cohort.")
    cohort = Cohort.load(cohort)
    if cohort.provenance.preset:
        raise InputError(
            "A replication also runs the right defaults, on everyone. Build the cohort again without --preset."
        )
    with Pool.open(compute_of(options), output) as pool:
        experiment = Experiment(paper, cohort, pool, full, folds or preset.folds, repeats or preset.repeats, seed)
        page: Page = import_module(f"dementia_kit.studies.{paper}").replication(experiment)
        if output is not None:
            with outputs.new_folder(output, MANIFEST) as draft:
                settings = {key: getattr(experiment, key) for key in ("paper", "full", "folds", "repeats", "seed")}
                outputs.write_manifest(
                    draft, MANIFEST, 1, settings | {"cohort": cohort.digest, "simulated": page.simulated}
                )
                page.write(draft)
    return page
