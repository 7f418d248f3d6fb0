"""The `onset` head."""

from jaxtyping import Float
from pydantic import Field
from torch import Tensor, nn

from dementia_kit.parts import Asked, Head, Lesson, Setup, hazards
from dementia_kit.parts.interface import read_out


class Onset(Head):
    """The risk of first reaching the onset status, with death competing and dropout as censoring; and of death."""

    gives = "risk"
    halves = stacks = True

    class Settings(Head.Settings):
        weight: float = Field(0.3, gt=0)
        """The weight of its loss beside the other heads'."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        # The horizon's columns come last. Hazards must not see them, or a risk could fall as the horizon grows.
        self.known = setup.width + setup.context
        self.layers = read_out(self.known, setup.width, hazards.OUTPUTS, 0.1)
        self.base = nn.Buffer(setup.hazards, persistent=False)

    def log_hazards(self, asked: Asked) -> Float[Tensor, "query cause piece"]:
        return hazards.log_hazards(self.layers(asked.features[:, : self.known]), self.base)

    def forward(self, asked: Asked) -> Float[Tensor, "query 2"]:
        return hazards.risks(self.log_hazards(asked), asked.horizon)

    def loss(self, lesson: Lesson) -> Tensor:
        weight: float = self.settings.weight
        return weight * hazards.poisson_loss(self.log_hazards(lesson.visits), lesson.exposure, lesson.events)
