from torch import Tensor, nn

from dementia_kit.parts import Asked, Head, Lesson, Setup, masked_mean


class Line(Head):
    """Forecasts each variable as its last value plus a slope times the horizon."""

    gives = "values"

    def __init__(self, setup: Setup, settings: Head.Settings) -> None:
        super().__init__(setup, settings)
        self.slope = nn.Linear(setup.asked, len(setup.groups))

    def forward(self, asked: Asked) -> Tensor:
        slope: Tensor = self.slope(asked.features)
        return asked.last + slope * asked.horizon[:, None] / 10

    def loss(self, lesson: Lesson) -> Tensor:
        return masked_mean((self(lesson.pairs) - lesson.values.nan_to_num()).abs(), ~lesson.values.isnan())
