"""`dkit tune`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import polars as pl
lazy import optuna

from dementia_kit import outputs
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.models.fitting import fit_many
from dementia_kit.models.pool import Pool
from dementia_kit.models.recipe import Recipe
from dementia_kit.outputs import Location
from dementia_kit.settings import Settings, checked
from dementia_kit.sources.drafting import assignment
from dementia_kit.studies.options import ModelOptions, Study, plan_study

_TRIALS_AT_ONCE = 4  # fixed, so that the search does not depend on the number of workers


class Span(Settings):
    low: int | float
    high: int | float
    log: bool = False


@dataclass(frozen=True)
class Tuning:
    """`trials` has each trial's settings and its loss on validation people, best first. `best` suits `settings=`."""

    recipe: Recipe
    best: dict[str, Any]
    trials: pl.DataFrame

    def toml(self) -> str:
        """The best recipe as a file for `--config`."""
        top = self.recipe.model_dump(exclude={"settings", "variables"}, exclude_none=True) | {
            "features": self.recipe.variables
        }
        lines = [assignment(key, value) for key, value in top.items()]
        return "\n".join(
            [*lines, "", "[settings]", *(assignment(part, own) for part, own in self.recipe.settings.items()), ""]
        )

    def _repr_html_(self) -> str:
        return self.trials._repr_html_()


def _suggest(trial: Any, key: str, values: Any) -> Any:
    if isinstance(values, list) and values:
        return values[trial.suggest_categorical(key, range(len(values)))]
    span = checked(Span, values, f"The search of {key}, which is a list of values or {{low, high, log}}")
    if span.low > span.high or (span.log and span.low <= 0):
        raise InputError(f"The search of {key} needs low below high, and above 0 on a log scale.")
    whole = isinstance(span.low, int) and isinstance(span.high, int)
    return (trial.suggest_int if whole else trial.suggest_float)(key, span.low, span.high, log=span.log)


def search(study: Study, pick: Callable[[Cohort], Cohort], trials: int, pool: Pool) -> Tuning:
    """Search within the people that `pick` chooses. The first trial keeps the settings as they are."""
    recipe = study.recipe
    space: Mapping[str, Any] = study.search or {
        key if "." in key else f"model.{key}": values for key, values in recipe.build().search.items()
    }
    if not space or trials < 1:
        raise InputError(
            f"Expected 1 trial or more, and settings of {recipe.label} to try. Give them as [search.PART] in --config."
        )
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=recipe.seed, n_startup_trials=2 * _TRIALS_AT_ONCE - 1)
    )
    tried: list[tuple[float, dict[str, Any], Recipe]] = []
    while len(tried) < trials:
        asked = [
            sampler.ask() if number else None for number in range(len(tried), min(len(tried) + _TRIALS_AT_ONCE, trials))
        ]
        changes = [
            {key: _suggest(trial, key, values) for key, values in space.items()} if trial else {} for trial in asked
        ]
        models = fit_many(study.cohort, [(recipe.changed(own).completed(), pick) for own in changes], pool)
        for trial, own, model in zip(asked, changes, models, strict=True):
            tried.append((model.finish["loss"], own, model.recipe))
            if trial:
                sampler.tell(trial, model.finish["loss"])
    rows = [
        {"trial": number, "loss": loss, **{key: str(own.get(key, "as set")) for key in space}}
        for number, (loss, own, _) in enumerate(tried)
    ]
    _, best, winner = min(tried, key=lambda one: one[0])
    return Tuning(winner, best, pl.DataFrame(rows).sort("loss", "trial"))


def tune(
    cohort: Location | Cohort = "cohort",
    output: Location | None = None,
    *,
    trials: int = 20,
    **options: Unpack[ModelOptions],
) -> Tuning:
    """Search a model's settings, and write the best to any `output`, a TOML file for `config`.

    Scoring those settings on the same cohort flatters them. For an honest score, use `run(tune=...)`.
    """
    if output is not None:
        outputs.check_replaceable(output, folder=False)
    study = plan_study(cohort, options)
    with Pool.open(study.compute, output) as pool:
        tuning = search(study, lambda everyone: everyone, trials, pool)
        if output is not None:
            with outputs.new_file(output) as draft:
                draft.write_text(tuning.toml(), encoding="utf-8")
    return tuning
