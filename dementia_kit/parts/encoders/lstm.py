"""The `lstm` encoder."""

from typing import Any, Literal

import torch
from jaxtyping import Float
from pydantic import Field
from torch import Tensor, nn

from dementia_kit.parts import Encoder, History, Imputed, Setup


class GatedLSTM(Encoder):
    """An LSTM over change since the first observation, gated with the visit's embedding (Liu et al. 2025).

    With u = Linear(LSTM([change, m])) and d = sigmoid(w·u), which is 0 at a first visit, the state is d·u + (1 - d)·e.
    """

    halves = True

    class Settings(Encoder.Settings):
        layers: int = Field(1, ge=1, le=24)
        """Stacked layers. The paper has 3."""
        hidden: int | None = Field(None, ge=1, le=8192)
        """The LSTM's own width. By default, the network's."""
        change: Literal["difference", "ratio"] = "difference"
        """How a value is set against its first observation. The paper's ratio explodes near 0 and flips sign."""
        embeds: Literal["each visit", "baseline"] = "each visit"
        """Which visit e describes. The paper embeds the baseline."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        hidden = settings.hidden or setup.width
        self.baseline_only = settings.embeds == "baseline"
        self.embed = None if setup.embedded else nn.Linear(2 * setup.variables, setup.width)
        self.lstm = nn.LSTM(2 * setup.variables + setup.context, hidden, settings.layers, batch_first=True)
        self.project = nn.Linear(hidden, setup.width)
        self.gate = nn.Linear(setup.width, 1, bias=False)
        self.changing = nn.Buffer(~setup.static, persistent=False)

    def change(self, history: History) -> Float[Tensor, "person visit variable"]:
        if self.settings.change == "difference":
            return history.values - history.first
        divisor = torch.where(history.first < 0, -1, 1) * history.first.abs().clamp(min=0.1)
        return (history.values / divisor).clamp(-10, 10)

    def step(self, visit: History, imputed: Imputed, memory: Any) -> tuple[Tensor, Any]:
        cells, embedding = memory or (None, None)
        if embedding is None or not self.baseline_only:
            read = 1 if self.baseline_only else None
            row = [imputed.values[:, :read], visit.mask[:, :read]]
            embedding = self.embed(torch.cat(row, -1)) if self.embed else imputed.row[:, :read, self.setup.variables :]
        mask = visit.mask * self.changing
        trend, cells = self.lstm(torch.cat([self.change(visit) * mask, mask, visit.context], -1), cells)
        trend = self.project(trend)
        gate = self.gate(trend).sigmoid() * (visit.number > 0)[..., None]
        return gate * trend + (1 - gate) * embedding, (cells, embedding)

    def forward(self, history: History, imputed: Imputed) -> Float[Tensor, "person visit width"]:
        return self.step(history, imputed, None)[0]
