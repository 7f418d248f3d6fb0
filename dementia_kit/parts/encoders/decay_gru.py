"""The `decay-gru` encoder."""

from typing import Any, Literal

import torch
from jaxtyping import Float
from pydantic import Field
from torch import Tensor, nn

from dementia_kit.parts import Encoder, History, Imputed, Setup


class DecayGRU(Encoder):
    """Attention across variables, then a GRU whose state fades with the delay (Jung et al. 2024).

    o = x + Linear(softmax(q·k / sqrt(D))·v); h = GRU([o, context, m], exp(-relu(W delay + b))·h).
    """

    class Settings(Encoder.Settings):
        layers: int = Field(1, ge=1, le=24)
        """Stacked layers."""
        attention: Literal["elementwise", "outer"] = "elementwise"
        """The product of queries and keys: elementwise as the paper prints it, or outer as in standard attention."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        self.project = nn.Linear(self.row, 3 * self.row, bias=False)
        self.feed_forward = nn.Linear(self.row, self.row)
        self.fade = nn.Linear(setup.variables, setup.width)
        inputs = [self.row + setup.context + setup.variables, *[setup.width] * (settings.layers - 1)]
        self.cells = nn.ModuleList(nn.GRUCell(count, setup.width) for count in inputs)

    def attended(self, row: Float[Tensor, "*visits row"]) -> Float[Tensor, "*visits row"]:
        query, key, value = self.project(row).chunk(3, -1)
        if self.settings.attention == "elementwise":
            mixed = (query * key / self.row**0.5).softmax(-1) * value
        else:
            mixed = ((query[..., None] * key[..., None, :] / self.row**0.5).softmax(-1) @ value[..., None])[..., 0]
        return row + self.feed_forward(mixed)  # type: ignore[no-any-return]

    def step(self, visit: History, imputed: Imputed, memory: Any) -> tuple[Tensor, Any]:
        inputs = torch.cat([self.attended(imputed.row), visit.context, visit.mask], -1)
        trusts = torch.exp(-torch.relu(self.fade(visit.delay)))
        hidden = list(memory or [inputs.new_zeros(len(inputs), self.setup.width)] * len(self.cells))
        states = []
        for below, trust in zip(inputs.unbind(1), trusts.unbind(1), strict=True):
            for layer, cell in enumerate(self.cells):
                below = hidden[layer] = cell(below, trust * hidden[layer])
            states.append(below)
        return torch.stack(states, 1), hidden

    def forward(self, history: History, imputed: Imputed) -> Float[Tensor, "person visit width"]:
        return self.step(history, imputed, None)[0]
