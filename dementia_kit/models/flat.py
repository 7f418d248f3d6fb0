"""Models that learn from flat rows. Those of a blend share one design."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from dementia_kit import settings
from dementia_kit.models import Forecast, Model, Panel, Queries, State
from dementia_kit.models.design import Design, Examples, Rows

_MOST_PAIRS = 100_000
_MOST_CHECKS = 15_000


@dataclass(frozen=True)
class Material:
    """What a learner is fitted on."""

    train: Examples
    validation: Examples
    panels: tuple[Panel, Panel]  # the people behind each
    design: Design
    seed: int
    device: str


class Learner:
    """It imports its library when it runs, so a command that only hands out the work starts sooner."""

    Settings: ClassVar[type[settings.Settings]]

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    def fit(self, material: Material) -> State:
        raise NotImplementedError

    def forecast(self, state: State, rows: Rows) -> Forecast:
        raise NotImplementedError


class FlatModel(Model):
    learners: ClassVar[Mapping[str, type[Learner]]]
    whole_steps = True

    def parts(self) -> dict[str, type[settings.Settings]]:
        return super().parts() | {name: kind.Settings for name, kind in self.learners.items()}

    def _learner(self, name: str) -> Learner:
        kind = self.learners[name]
        return kind(self.recipe.settings_of(name, kind.Settings))

    def fit(self, train: Panel, validation: Panel, seed: int) -> State:
        design, validation = Design.fit(train), validation.sample(_MOST_CHECKS // 3)
        train = train.sample(_MOST_PAIRS // 2, seed)
        examples = design.examples(train, _MOST_PAIRS, seed), design.examples(validation, _MOST_CHECKS, seed)
        material = Material(*examples, (train, validation), design, seed, self.device)
        return {"design": design.state, "learners": {name: self._learner(name).fit(material) for name in self.learners}}

    def forecast(self, state: State, panel: Panel, queries: Queries) -> dict[str, Forecast]:
        rows = Design(state["design"]).rows(panel, queries)
        return {name: self._learner(name).forecast(own, rows) for name, own in state["learners"].items() if own}
