"""What both replications do: several models on the same folds, under a paper's protocol and under the defaults."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import joblib
import numpy as np
import polars as pl

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.evaluation.scoring import Scorer
from dementia_kit.models import devices
from dementia_kit.models.coding import Coding
from dementia_kit.models.fitting import fit_many
from dementia_kit.models.forecaster import Forecaster
from dementia_kit.models.pool import Job, Pool, exclusively
from dementia_kit.models.recipe import Recipe
from dementia_kit.progress import log
from dementia_kit.reports import privacy
from dementia_kit.reports.page import Page
from dementia_kit.studies.forecasting import by_model, predictions_of
from dementia_kit.studies.options import ModelOptions, Study, plan_study
from dementia_kit.studies.presets import load_preset
from dementia_kit.studies.splitting import Split, split_people

_PEOPLE_TIMED = 300


def _seconds_an_epoch(recipe: Recipe, cohort: Cohort, device: str) -> float:
    panel = Coding.fit(cohort, recipe).encode(cohort)
    sample, model = panel.sample(_PEOPLE_TIMED), recipe.changed({"network.epochs": 1}).build(devices.resolve(device))
    with exclusively(), devices.computing_on(model.device):
        model.fit(sample.sample(20), sample.sample(20), 0)  # the first fit also loads libraries
        start = time.perf_counter()
        model.fit(sample, sample.sample(30), 0)
    return (time.perf_counter() - start) * panel.people / sample.people


def _predictions(model: Forecaster, cohort: Cohort, fold: int, device: str) -> pl.DataFrame:
    return predictions_of(model, cohort, fold, devices.resolve(device))


@dataclass(frozen=True)
class Experiment:
    paper: str
    cohort: Cohort  # everyone
    pool: Pool
    full: bool
    folds: int
    repeats: int
    seed: int

    def study(self, options: ModelOptions) -> Study:
        """A model under the paper's protocol."""
        study = plan_study(self.cohort, {"preset": self.paper, "seed": self.seed, **options})
        sizes = load_preset(self.paper).full.get(study.recipe.imputer or "", {}) if self.full else {}
        return replace(study, recipe=study.recipe.changed(sizes).completed())

    def cross_validate(
        self, cohort: Cohort, recipes: Mapping[str, Recipe], splits: Sequence[Split]
    ) -> tuple[dict[str, list[Forecaster]], pl.DataFrame]:
        """Each recipe's model for every fold, and their predictions under its name, with carry-forward's."""
        folds = [(split, fold) for split in splits for fold in range(split.count)]
        if self.full and all(recipe.preset for recipe in recipes.values()):
            self._say_how_long(cohort, recipes, len(folds))
        fitted = iter(
            fit_many(
                cohort,
                [(recipe, partial(split.training, fold)) for recipe in recipes.values() for split, fold in folds],
                self.pool,
            )
        )
        models = {name: [next(fitted) for _ in folds] for name in recipes}
        jobs = (
            Job(
                _predictions,
                (
                    model,
                    split.scored(fold, cohort.of_variables(model.recipe.variables)),
                    number,
                    self.pool.compute.device,
                ),
            )
            for own in models.values()
            for number, (model, (split, fold)) in enumerate(zip(own, folds, strict=True))
        )
        tables = self.pool.run("Forecasting", jobs, len(recipes) * len(folds))
        names = np.repeat(list(recipes), len(folds))
        own = [
            table.filter(pl.col("model") == table["model"][0]).with_columns(model=pl.lit(str(name)))
            for name, table in zip(names, tables, strict=True)
            if table.height
        ]
        return models, by_model(
            [*own, *(table.filter(model="carry-forward") for table in tables[: len(folds)] if table.height)]
        )

    def _say_how_long(self, cohort: Cohort, recipes: Mapping[str, Recipe], fits: int) -> None:
        epochs = (
            _seconds_an_epoch(recipe, cohort, self.pool.compute.device) * recipe.settings["network"]["epochs"]
            for recipe in recipes.values()
        )
        workers = self.pool.compute.workers or joblib.cpu_count()
        minutes = sum(epochs) * fits * (1 - 1 / self.folds) / workers / 60
        length = f"{minutes / 60:,.1f} hours" if minutes > 90 else f"{np.ceil(minutes):.0f} minutes"
        log.warning(
            "At the published sizes this will take up to about %s on %d workers here; early stopping may shorten it.",
            length,
            workers,
        )

    def right_defaults(self, network: ModelOptions, horizons: tuple[float, float]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """On everyone: scores of the default model and the paper's network, and the default model's predictions."""
        studies = [plan_study(self.cohort, {"seed": self.seed, **options}) for options in (ModelOptions(), network)]
        split = split_people(self.cohort, min(self.folds, 5), self.seed)
        _, predictions = self.cross_validate(
            self.cohort, {study.recipe.label: study.recipe for study in studies}, [split]
        )
        targets = [name for name in self.cohort.source.variables if f"{name}_observed" in predictions]
        scorer = Scorer(predictions.filter(pl.col("years_ahead").is_between(*horizons)), self.cohort.levels, targets)
        scores = scorer.scores([group for group in scorer.groups() if group[0] in ("all", "origin")])
        return privacy.enough(scores), scorer.pairs

    def page(self, title: str, selected: Cohort) -> Page:
        """A page that starts with the published figures."""
        source, sizes = self.cohort.source, "the published sizes" if self.full else "sizes that a laptop finishes"
        about = f"{source.title or source.name}. {self.repeats} x {self.folds} folds by person, at {sizes}."
        page = Page(title, about, self.cohort.provenance.simulated, selected.provenance.cautions, privacy.RULE)
        page.section("As published")
        published = pl.DataFrame(load_preset(self.paper).published).rename(str.capitalize)
        page.table(
            "published",
            "The paper's own figures, from its own people. Ours below are from this cohort, and do not test them.",
            published,
            ours=False,
        )
        return page
