"""A fitted model, with all that it needs to forecast from a cohort, and its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from dementia_kit import outputs
from dementia_kit.arrays import Floats
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.models import Forecast, Panel, Queries, State
from dementia_kit.models.coding import Coding
from dementia_kit.models.devices import computing_on
from dementia_kit.models.finishing import Finisher, Members, unfinished
from dementia_kit.models.migrations import FORMAT, migrated
from dementia_kit.models.recipe import Recipe
from dementia_kit.models.storing import read_state, write_state
from dementia_kit.outputs import Location
from dementia_kit.progress import log
from dementia_kit.registry import registry
from dementia_kit.settings import Settings
from dementia_kit.sources.description import Source

MANIFEST = "model.json"
BASELINES = ("carry-forward", "mixed-model")
_QUERIES_AT_ONCE = 20_000


class Training(Settings):
    """Whom a model was fitted on."""

    people: int
    digest: str
    """The hash of the cohort."""
    horizon: float
    """The years ahead that at least ten of them were followed."""
    simulated: bool
    cautions: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Forecaster:
    """The mean of several fits, each with other validation people, finished on those people's forecasts."""

    recipe: Recipe
    source: Source
    coding: Coding
    training: Training
    states: list[State]
    finish: State
    baselines: dict[str, State]

    def members(self, panel: Panel, queries: Queries, device: str = "cpu") -> Members:
        """Each member's raw forecast. Long lists of queries are answered in pieces, each with only its own people."""
        model, order, pieces = self.recipe.build(device), np.argsort(queries.origin, kind="stable"), []
        for chosen in np.array_split(order, -(-len(order) // _QUERIES_AT_ONCE)):
            origin = queries.origin[chosen]
            people, place = np.unique(panel.person[origin], return_inverse=True)
            own = panel.records(people)
            asked = Queries(own.starts[place] + panel.number[origin], queries.horizon[chosen])
            with computing_on(device):
                fits = [model.members(state, own, asked) for state in self.states]
            pieces.append(
                {
                    name: Forecast.combine([fit[name] for fit in fits], lambda all: np.mean(all, axis=0, dtype=float))
                    for name in fits[0]
                }
            )
        return {name: Forecast.combine([piece[name] for piece in pieces])[np.argsort(order)] for name in pieces[0]}

    def forecast(
        self, cohort: Cohort, queries: Queries, device: str = "cpu", baseline: str | None = None
    ) -> pl.DataFrame:
        """One row a query, from this model or from a baseline that was fitted beside it."""
        panel = self.coding.encode(cohort)
        if baseline:
            members = Recipe(model=baseline).build().members(self.baselines[baseline], panel, queries)
        else:
            members = self.members(panel, queries, device)
        finisher = Finisher(self.coding, panel, queries, self.coding.novel(cohort))
        columns = finisher.apply(unfinished(members) if baseline else self.finish, members)
        if not all(np.isfinite(column).all() for column in columns.values()):
            raise InputError(
                f"The model {self.recipe.label} gave forecasts that are not numbers. "
                "Check it with `dkit plugins --check`."
            )
        # Models compute in single precision, so further digits of a value would be noise.
        exact = [name for name in columns if name.startswith(("p_", "risk_"))]
        return pl.DataFrame(columns).with_columns(pl.exclude(exact).round_sig_figs(6))

    def impute(self, cohort: Cohort, device: str = "cpu") -> dict[str, Floats]:
        """An estimate of each numeric variable at each visit."""
        panel, model = self.coding.encode(cohort).without_outcomes(), self.recipe.build(device)
        with computing_on(device):
            fills = [fill for state in self.states if (fill := model.impute(state, panel)) is not None]
        if not fills:
            log.info(
                "%s reconstructs no values, so the mixed model fitted beside it fills the gaps.", self.recipe.label
            )
            fills = [np.asarray(Recipe(model="mixed-model").build().impute(self.baselines["mixed-model"], panel))]
        return {
            number.name: number.decode(column)
            for number, column in zip(self.coding.numbers, np.mean(fills, axis=0).T, strict=False)
        }

    def write(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        content: dict[str, Any] = {
            name: getattr(self, name).model_dump(mode="json") for name in ("recipe", "training", "coding")
        }
        content["packages"] = [[entry.kind, entry.name, entry.package] for entry in self.recipe.entries()]
        content["source"] = self.source.model_dump(mode="json", exclude_defaults=True)
        content["fitted"] = write_state(
            {"states": self.states, "finish": self.finish, "baselines": self.baselines}, folder
        )
        outputs.write_manifest(folder, MANIFEST, FORMAT, content)

    def save(self, folder: Location) -> None:
        with outputs.new_folder(folder, MANIFEST) as draft:
            self.write(draft)

    @classmethod
    def load(cls, folder: Location | Forecaster) -> Forecaster:
        """From a model's folder, or a run's."""
        if isinstance(folder, Forecaster):
            return folder
        path = Path(folder, "model") if Path(folder, "run.json").is_file() else Path(folder)
        with outputs.opened(path, MANIFEST, FORMAT, "Make one with `dkit fit -o FOLDER`.") as manifest:
            for kind, name, package in manifest["packages"]:
                if name not in registry().names(kind):
                    raise InputError(f"{path} needs the {kind} {name} of the package {package}. Install that package.")
            fitted = read_state(manifest["fitted"], path)
            return cls(
                migrated(manifest["format"], Recipe.model_validate(manifest["recipe"]), fitted),
                Source.model_validate(manifest["source"]),
                Coding.model_validate(manifest["coding"]),
                Training.model_validate(manifest["training"]),
                **fitted,
            )

    def __repr__(self) -> str:
        return f"Forecaster({self.recipe.label}, fitted on {self.training.people:,} people of {self.source.name})"
