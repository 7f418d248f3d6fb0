"""The `regressor` head."""

from typing import Literal

import torch
from jaxtyping import Float
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn

from dementia_kit.parts import Asked, Head, Lesson, Setup
from dementia_kit.parts.interface import read_out


class Regressor(Head):
    """Every forecast variable at once, as the change from its last value. Only observed values are scored."""

    gives = "values"
    halves = stacks = True

    class Settings(Head.Settings):
        dropout: float = Field(0.1, ge=0, lt=1)
        """Dropout on the head's input."""
        hidden: bool = True
        """Whether there is a hidden layer."""
        change: bool = True
        """Whether to forecast the change from the last value, or the value itself."""
        error: Literal["absolute", "squared"] = "absolute"
        """The loss. Absolute errors give the median."""
        weights: dict[str, NonNegativeFloat] = Field(default_factory=dict)
        """A weight for each group of variables, whose mean errors are then summed. By default, one mean over all."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        groups = setup.groups
        self.layers = read_out(setup.asked, setup.width * settings.hidden, len(groups), settings.dropout)
        # How far each variable falls back from its last value toward the mean.
        self.reversion = nn.Parameter(torch.zeros(len(groups)))
        by_group = [settings.weights.get(group, 1) / groups.count(group) for group in groups]
        self.weights = nn.Buffer(
            torch.tensor(by_group if settings.weights else [2 / len(groups)] * len(groups)), persistent=False
        )

    def forward(self, asked: Asked) -> Float[Tensor, "query target"]:
        values: Tensor = self.layers(asked.features).float()
        return values + (1 - self.reversion) * asked.last if self.settings.change else values

    def loss(self, lesson: Lesson) -> Tensor:
        seen = ~lesson.values.isnan()
        misses: Tensor = (self(lesson.pairs) - lesson.values.nan_to_num()) * seen
        errors = misses.abs() if self.settings.error == "absolute" else misses.square()
        return (self.weights * errors.sum(0) / seen.sum(0).clamp(min=1)).sum()
