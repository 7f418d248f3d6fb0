"""The `linear` imputer."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from dementia_kit.parts import History, Imputed, Imputer, Setup


class LinearAttention(Imputer):
    """Attention across variables at linear cost (Liu et al. 2025).

    With v = m·x - (1 - m) and w = softplus(S relu(T [v, m])), the embedding is Linear([F·v·w / sum(w), m]).
    """

    embeds = halves = stacks = True

    def __init__(self, setup: Setup, settings: Imputer.Settings) -> None:
        super().__init__(setup, settings)
        count = setup.variables
        self.attend = nn.Sequential(nn.Linear(2 * count, count), nn.ReLU(), nn.Linear(count, count), nn.Softplus())
        self.embed = nn.Linear(2 * count, setup.width)

    def reweighted(self, values: Tensor, mask: Tensor) -> Float[Tensor, "*visits variable"]:
        marked = values - (1 - mask)
        weights: Tensor = self.attend(torch.cat([marked, mask], -1)) + 1e-6
        return marked * weights / weights.mean(-1, keepdim=True)

    def forward(self, history: History, state: Tensor | None = None) -> Imputed:
        attended = self.reweighted(history.values, history.mask)
        return Imputed(history.values, self.embed(torch.cat([attended, history.mask], -1)))
