"""Who is trained on, and who is scored."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import polars as pl

from dementia_kit.arrays import Ints
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.selecting import as_of
from dementia_kit.errors import InputError, unknown
from dementia_kit.evaluation.folds import assign_folds, whole_groups
from dementia_kit.models.fitting import FEWEST_PEOPLE

By = Literal["people", "site", "time"]
_SHARE_BEFORE_THE_CUT = 0.7


@dataclass(frozen=True)
class Split:
    """Each person's fold. Those in fold -1 are never scored."""

    folds: Ints
    cut: date | None = None

    @property
    def count(self) -> int:
        return int(self.folds.max()) + 1

    def training(self, fold: int | None, cohort: Cohort) -> Cohort:
        """The training people of a fold or, with None, of the final model. Nothing after a cut is among them."""
        if self.cut:
            return as_of(cohort.of_people(self.folds < 0), self.cut)
        return cohort if fold is None else cohort.of_people(self.folds != fold)

    def scored(self, fold: int, cohort: Cohort) -> Cohort:
        return cohort.of_people(self.folds == fold)


def _by_time(cohort: Cohort, came_back: np.ndarray, cut: date | None) -> Split:
    if "entry" not in cohort.people or cohort.people["entry"].has_nulls():
        raise InputError("A split by time needs the date of every person's visits, and this cohort lacks some.")
    entry = cohort.people["entry"]
    cut = cut or entry.filter(came_back).sort()[int(_SHARE_BEFORE_THE_CUT * (came_back.sum() - 1))]
    later = (entry > cut).to_numpy()
    if not (later & came_back).any() or later.all():
        raise InputError(f"A cut on {cut} leaves nobody to train on or nobody to score. Choose another --cut.")
    return Split(later - 1, cut)


def split_people(cohort: Cohort, folds: int = 5, seed: int = 0, by: By = "people", cut: date | None = None) -> Split:
    status = pl.col("status").drop_nulls().last() if cohort.levels else pl.lit("")
    people = cohort.visits.group_by("person", maintain_order=True).agg(came_back=pl.len() > 1, status=status)
    came_back = people["came_back"].to_numpy()
    if by not in ("people", "site", "time"):
        raise unknown("split", by, ("people", "site", "time"))
    if folds < 2 or (cut and by != "time"):
        raise InputError("Expected --folds of 2 or more, and --cut only with --split time.")
    if came_back.sum() < (least := max(2 * folds, int(np.ceil(FEWEST_PEOPLE * folds / (folds - 1))))):
        raise InputError(
            f"Found {came_back.sum()} people with two visits or more, expected at least {least} for {folds} folds.\n"
            "Pass fewer --folds, or add people."
        )
    if by == "time":
        return _by_time(cohort, came_back, cut)
    if by == "site":
        if "site" not in cohort.people or cohort.people["site"].drop_nulls().n_unique() < 2:
            raise InputError("A split by site needs two sites or more. Name their column as `site` in the source.")
        sites = cohort.people["site"].fill_null("").rank("dense").to_numpy().astype(np.int64) - 1
        return Split(whole_groups(sites, min(folds, sites.max() + 1)))
    strata = people["status"].fill_null("").rank("dense").to_numpy() * came_back
    return Split(assign_folds(strata, folds, seed))
