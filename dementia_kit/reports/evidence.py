"""All that a report is drawn from."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Literal

import polars as pl

from dementia_kit.evaluation.scoring import Scorer
from dementia_kit.settings import Settings


class Facts(Settings):
    """What was run, on whom, and how: the content of `run.json`."""

    label: str
    about: str
    recipe: dict[str, Any]
    splits: int
    weights: dict[str, dict[str, float]]
    split: Literal["people", "site", "time", "external"]
    folds: int
    fold_digest: str = ""
    trials: int = 0
    cut: date | None = None
    source: str
    cohort: str
    """The hash of the cohort."""
    inputs: tuple[str, ...]
    """The hashes of the raw files."""
    people: int
    visits: int
    simulated: bool
    cautions: tuple[str, ...]
    levels: tuple[str, ...]
    onset: tuple[str, ...]
    deaths: bool
    targets: tuple[str, ...]
    labels: dict[str, str]
    units: dict[str, str]
    versions: dict[str, str]

    def named(self, name: str) -> str:
        """A variable's label, with its unit where it has one."""
        label, unit = self.labels.get(name, name), self.units.get(name)
        return f"{label} ({unit})" if unit else label


@dataclass(frozen=True, repr=False)
class Evidence:
    facts: Facts
    scores: pl.DataFrame
    predictions: pl.DataFrame
    tables: dict[str, pl.DataFrame]

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.predictions, self.facts.levels, self.facts.targets)

    @property
    def own(self) -> pl.DataFrame:
        """The predictions of the run's own model."""
        return self.scorer.pairs

    @property
    def has_status(self) -> bool:
        return self.facts.label in self.scorer.chances and len(self.facts.levels) > 1
