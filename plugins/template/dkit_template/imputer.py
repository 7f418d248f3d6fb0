import torch
from pydantic import Field
from torch import Tensor, nn

from dementia_kit.parts import History, Imputed, Imputer, Setup


class Fading(Imputer):
    """Fills a gap with the last value, fading toward the mean at a learned rate."""

    class Settings(Imputer.Settings):
        rate: float = Field(0.1, gt=0)
        """The rate a year that learning starts from."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        self.log_rate = nn.Parameter(torch.full([setup.variables], settings.rate).log())

    def forward(self, history: History, state: Tensor | None = None) -> Imputed:
        faded = history.last * torch.exp(-self.log_rate.exp() * history.delay)
        return Imputed(torch.where(history.mask > 0, history.values, faded))
