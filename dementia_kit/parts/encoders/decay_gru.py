"""The `decay-gru` encoder."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from jaxtyping import Float
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from dementia_kit.parts import Encoder, History, Imputed, Setup


def _visits(tensor: Tensor) -> Sequence[Tensor]:
    return tensor.split(1, 1) if tensor.shape[1] > 1 else [tensor]


def _gated(cell: nn.GRUCell, push: Tensor, hidden: Tensor) -> Tensor:
    """The cell's step, from the product with its inputs. `torch.vmap` cannot batch the cell's own."""
    sizes = [2 * cell.hidden_size, cell.hidden_size]
    gates, new = push.split(sizes, -1)
    own_gates, own = functional.linear(hidden, cell.weight_hh, cell.bias_hh).split(sizes, -1)
    reset, update = (gates + own_gates).sigmoid().chunk(2, -1)
    return torch.lerp(new.addcmul(reset, own).tanh(), hidden, update)


class DecayGRU(Encoder):
    """Attention across variables, then a GRU whose state fades with the delay (Jung et al. 2024).

    o = x + Linear(softmax(q·k / sqrt(D))·v); h = GRU([o, context, m], exp(-relu(W delay + b))·h).
    """

    halves = stacks = True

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

    def trust(self, history: History) -> Float[Tensor, "person visit width"]:
        return torch.exp(-torch.relu(self.fade(history.delay)))

    def step(self, visit: History, imputed: Imputed, memory: Any) -> tuple[Tensor, Any]:
        inputs = torch.cat([self.attended(imputed.row), visit.context, visit.mask], -1)
        trusts = visit.at_once(self.trust)
        hidden = list(memory or [torch.zeros_like(trusts[:, :1])] * len(self.cells))
        for layer, cell in enumerate(self.cells):
            assert isinstance(cell, nn.GRUCell)
            states, pushes = [], functional.linear(inputs, cell.weight_ih, cell.bias_ih)
            for push, trust in zip(_visits(pushes), _visits(trusts), strict=True):
                hidden[layer] = _gated(cell, push, trust * hidden[layer])
                states.append(hidden[layer])
            inputs = torch.cat(states, 1) if len(states) > 1 else states[0]
        return inputs, hidden

    def forward(self, history: History, imputed: Imputed) -> Float[Tensor, "person visit width"]:
        return self.step(history, imputed, None)[0]
