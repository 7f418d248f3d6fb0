"""The `classifier` head."""

from jaxtyping import Float
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from dementia_kit.parts import Asked, Head, Lesson, Setup, masked_mean
from dementia_kit.parts.interface import read_out


class Classifier(Head):
    """The status at the horizon, as a shift from the training people's table of status changes."""

    gives = "status"
    halves = stacks = True

    class Settings(Head.Settings):
        dropout: float = Field(0.1, ge=0, lt=1)
        """Dropout on the head's input."""
        shift: bool = True
        """Whether logits start from the table of status changes, which makes the status at the origin an input."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        self.layers = read_out(setup.asked, setup.width, setup.transitions.shape[1], settings.dropout)
        self.transitions = nn.Buffer(setup.transitions, persistent=False)

    def forward(self, asked: Asked) -> Float[Tensor, "query status"]:
        logits: Tensor = self.layers(asked.features).float()
        return logits + self.transitions[asked.status] if self.settings.shift else logits

    def loss(self, lesson: Lesson) -> Tensor:
        errors = functional.cross_entropy(self(lesson.pairs), lesson.status.clamp(min=0), reduction="none")
        return masked_mean(errors, lesson.status >= 0)
