"""The `saits` imputer."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from dementia_kit.parts import History, Imputed, Imputer, Setup, masked_mean

_HEADS = 4


class Layer(nn.Module):
    """Pre-norm attention over visits, then a pre-norm feed-forward block."""

    def __init__(self, width: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width, bias=False))
        self.merge = nn.Sequential(nn.Linear(width, width, bias=False), nn.Dropout(dropout))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width), nn.Dropout(dropout)
        )

    def forward(self, rows: Tensor, barred: Tensor) -> tuple[Tensor, Tensor]:
        query, key, value = self.project(rows).unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        attention = (query @ key.mT / query.shape[-1] ** 0.5 + barred).softmax(-1)
        rows = rows + self.merge((attention @ value).transpose(1, 2).flatten(2))
        return rows + self.feed_forward(rows), attention


class SAITS(Imputer):
    """Two blocks of self-attention in which no visit attends to itself, blended by a learned gate (Du et al. 2023)."""

    bidirectional = True

    class Settings(Imputer.Settings):
        width: int = Field(32, ge=8, le=4096, multiple_of=2 * _HEADS)
        """The width of each layer. The paper has 256."""
        inner: int = Field(32, ge=1, le=16384)
        """The width of each feed-forward block."""
        layers: int = Field(1, ge=1, le=24)
        """In each of the two blocks."""
        dropout: float = Field(0, ge=0, lt=1)
        """Dropout on each block's output. The paper has 0.1."""
        visits: int = Field(16, ge=1)
        """How many visits' attention the gate reads. Longer records are still imputed whole."""
        weight: float = Field(1, ge=0)
        """The weight of the imputation loss."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        count, width = setup.variables, settings.width
        self.embed = nn.ModuleList(nn.Linear(2 * count + setup.context, width) for _ in range(2))
        self.layers = nn.ModuleList(Layer(width, settings.inner, settings.dropout) for _ in range(2 * settings.layers))
        self.first = nn.Linear(width, count)
        self.second = nn.Sequential(nn.Linear(width, count), nn.ReLU(), nn.Linear(count, count))
        self.gate = nn.Linear(count + settings.visits, count)
        self.rates = nn.Buffer(10_000 ** -(torch.arange(0, width, 2) / width), persistent=False)

    def _block(self, number: int, values: Tensor, mask: Tensor, history: History) -> tuple[Tensor, Tensor]:
        valid = history.valid
        places = torch.arange(valid.shape[1], device=valid.device)
        angles = places[:, None] * self.rates
        rows = self.embed[number](torch.cat([values, mask, history.context], -1)) + torch.stack(
            [angles.sin(), angles.cos()], -1
        ).flatten(1)
        # Padding is barred more firmly than the visit itself, so that a lone visit attends to itself.
        barred = (-1e9 * ~valid[:, None] - 1e4 * (places == places[:, None]))[:, None]
        for layer in list(self.layers)[number::2]:
            rows, attention = layer(rows, barred)
        return rows, attention

    def forward(self, history: History, state: Tensor | None = None) -> Imputed:
        actual, valid = history.values, history.valid
        mask = history.mask * (torch.rand_like(actual) > 0.2) if self.training else history.mask
        first = self.first(self._block(0, actual * mask, mask, history)[0])
        rows, attention = self._block(1, torch.lerp(first, actual, mask), mask, history)
        second, attended = (
            self.second(rows),
            functional.pad(attention.mean(1), (0, self.settings.visits - valid.shape[1])),
        )
        third = torch.lerp(second, first, self.gate(torch.cat([mask, attended], -1)).sigmoid())
        errors = (torch.stack([first, second, third]) - actual).abs()
        loss = masked_mean(errors, mask) / 3 + masked_mean(errors[2], history.mask - mask)
        return Imputed(actual + (1 - history.mask) * third, loss=self.settings.weight * loss)
