"""The `quadratic` imputer."""

import math

import torch
from jaxtyping import Bool, Float
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from dementia_kit.parts import History, Imputed, Imputer, Setup


def _packed(
    layer: nn.TransformerEncoderLayer, tokens: Float[Tensor, "token width"], slots: Bool[Tensor, "row slot"]
) -> Float[Tensor, "token width"]:
    """A stock post-norm layer on observed tokens alone. Only the attention itself sees padding."""
    attention, places = layer.self_attn, slots.flatten().nonzero()[:, 0]
    projected = functional.linear(tokens, attention.in_proj_weight, attention.in_proj_bias)
    padded = projected.new_zeros(slots.numel(), projected.shape[1]).index_copy(0, places, projected)
    query, key, value = padded.view(*slots.shape, 3, attention.num_heads, -1).permute(2, 0, 3, 1, 4)
    with torch.autocast(tokens.device.type, enabled=tokens.is_cuda and torch.is_autocast_enabled()):
        mixed = functional.scaled_dot_product_attention(query.float(), key.float(), value.float(), slots[:, None, None])
    mixed = mixed.transpose(1, 2).reshape(slots.numel(), -1).index_select(0, places)
    tokens = layer.norm1(tokens + layer.dropout1(attention.out_proj(mixed)))
    return layer.norm2(tokens + layer.dropout2(layer.linear2(layer.linear1(tokens).relu_())))  # type: ignore[no-any-return]


class QuadraticAttention(Imputer):
    """A transformer across the variables observed at a visit (Liu et al. 2025).

    Variable k gives the token x_k·w + identity_k. The embedding is the mean output token, and 0 for an empty visit.
    """

    embeds = halves = True

    class Settings(Imputer.Settings):
        layers: int = Field(3, ge=1, le=24)
        """Transformer layers."""
        heads: int = Field(4, ge=1)
        """Attention heads. Where they do not divide the width, their greatest common divisor is used."""
        feed_forward: int | None = Field(None, ge=1, le=16384)
        """The width of each feed-forward block. By default, twice the network's."""
        dropout: float = Field(0.1, ge=0, lt=1)
        """Dropout on each block's output."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        width, heads = setup.width, math.gcd(setup.width, settings.heads)
        self.value = nn.Linear(1, width)
        self.identity = nn.Embedding(setup.variables, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, heads, settings.feed_forward or 2 * width, settings.dropout, batch_first=True
            )
            for _ in range(settings.layers)
        )

    def forward(self, history: History, state: Tensor | None = None) -> Imputed:
        seen = history.mask.flatten(0, 1) > 0
        row, variable = seen.nonzero(as_tuple=True)
        counts, total = seen.sum(1), history.years.new_zeros(len(seen), self.setup.width)
        if len(row):
            tokens = self.value(history.values.flatten(0, 1)[row, variable, None]) + self.identity(variable)
            slots = torch.arange(int(counts.max()), device=seen.device) < counts[counts > 0, None]
            for layer in self.layers:
                assert isinstance(layer, nn.TransformerEncoderLayer)
                tokens = _packed(layer, tokens, slots)
            total = total.index_add(0, row, tokens.float())
        return Imputed(history.values, (total / counts.clamp(min=1)[:, None]).view(*history.valid.shape, -1))
