import torch
from torch import Tensor, nn

from dementia_kit.parts import Encoder, History, Imputed, Setup


class Pooled(Encoder):
    """Reads the latest visit beside the mean of all visits so far."""

    def __init__(self, setup: Setup, settings: Encoder.Settings) -> None:
        super().__init__(setup, settings)
        self.layer = nn.Linear(2 * self.row, setup.width)

    def forward(self, history: History, imputed: Imputed) -> Tensor:
        so_far = imputed.row.cumsum(1) / (history.number[..., None] + 1)
        return torch.tanh(self.layer(torch.cat([imputed.row, so_far], -1)))
