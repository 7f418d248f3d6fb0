"""What a model takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from dementia_kit import settings
from dementia_kit.arrays import Floats
from dementia_kit.models.panel import Panel, Queries
lazy from dementia_kit.models.recipe import Recipe

State = dict[str, Any]
"""What fitting learns: dicts and lists of NumPy arrays, numbers and text. It is stored without pickle."""


@dataclass(frozen=True)
class Forecast:
    """One row a query. A model gives any of the three."""

    status: Floats | None = None  # [query, level] probabilities, given that the person is alive
    values: Floats | None = None  # [query, target] medians, as z-scores
    risk: Floats | None = None  # [query, 2] of onset and of death

    def given(self) -> dict[str, Floats]:
        return {kind: array for kind, array in vars(self).items() if array is not None}

    def __getitem__(self, rows: Any) -> Forecast:
        return Forecast(**{kind: array[rows] for kind, array in self.given().items()})

    @staticmethod
    def combine(forecasts: Sequence[Forecast], how: Callable[[list[Floats]], Any] = np.concatenate) -> Forecast:
        """Forecasts of the same kinds, end to end unless `how` says otherwise."""
        return Forecast(**{kind: how([one.given()[kind] for one in forecasts]) for kind in forecasts[0].given()})


class Model:
    """A way to learn from training people. dkit adds the folds, calibration, intervals and storage."""

    class Settings(settings.Settings):
        pass

    search: ClassVar[Mapping[str, Any]] = {}
    """What `dkit tune` tries by default: for each setting, a list of values or {low, high, log}."""
    whole_steps: ClassVar[bool] = False
    """True to round the median of a score that moves in whole steps, where that helps out of fold."""

    def __init__(self, recipe: Recipe, device: str = "cpu") -> None:
        self.recipe, self.device = recipe, device
        self.settings: Any = recipe.settings_of(recipe.model, self.Settings)

    def parts(self) -> dict[str, type[settings.Settings]]:
        """The names by which `--set` reaches this model and its parts."""
        return {self.recipe.model: self.Settings}

    def fit(self, train: Panel, validation: Panel, seed: int) -> State:
        """Learn from `train`. `validation` holds other people, for early stopping."""
        raise NotImplementedError

    def stacks(self, panel: Panel) -> bool:
        """Whether `fit_together` is quicker than a `fit` each, for people like these."""
        return False

    def fit_together(self, splits: Sequence[tuple[Panel, Panel, int]]) -> list[State]:
        """`fit` for each split's training people, validation people and seed."""
        return [self.fit(*split) for split in splits]

    def forecast(self, state: State, panel: Panel, queries: Queries) -> Forecast | dict[str, Forecast]:
        """Answer each query from its origin and earlier visits. Several named members are weighed out of fold."""
        raise NotImplementedError

    def impute(self, state: State, panel: Panel) -> Floats | None:
        """An estimate for every cell of `panel.values`, if the model makes one."""
        return None

    def members(self, state: State, panel: Panel, queries: Queries) -> dict[str, Forecast]:
        answer = self.forecast(state, panel.without_outcomes(), queries)
        return answer if isinstance(answer, dict) else {self.recipe.model: answer}
