"""The `gru` encoder."""

from typing import Any

import torch
from jaxtyping import Float
from pydantic import Field
from torch import Tensor, nn

from dementia_kit.parts import Encoder, History, Imputed, Setup


class PlainGRU(Encoder):
    """A stock GRU over the imputed visits and their context. It sees no mask and no delay."""

    class Settings(Encoder.Settings):
        layers: int = Field(1, ge=1, le=24)
        """Stacked layers."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        self.gru = nn.GRU(self.row + setup.context, setup.width, settings.layers, batch_first=True)

    def step(self, visit: History, imputed: Imputed, memory: Any) -> tuple[Tensor, Any]:
        state, memory = self.gru(torch.cat([imputed.row, visit.context], -1), memory)
        return state, memory

    def forward(self, history: History, imputed: Imputed) -> Float[Tensor, "person visit width"]:
        return self.step(history, imputed, None)[0]
