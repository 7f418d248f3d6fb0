"""The `decay` imputer."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from dementia_kit.parts import History, Imputed, Imputer, Setup, masked_mean


class DecayImputer(Imputer):
    """Blends an estimate from the past with one from the visit's other variables (Jung et al. 2021 and 2024).

    xh = W h; zh = (W_z·(1 - I)) (m·x + (1 - m)·xh); beta = sigmoid(W_b [exp(-relu(w·delay + b)), m]).
    A gap is filled with beta·zh + (1 - beta)·xh.
    """

    recurrent = halves = stacks = True

    class Settings(Imputer.Settings):
        weight: float = Field(0.3, ge=0)
        """The weight of the imputation loss."""
        bounded: bool = True
        """Whether the blend lies between the two estimates. The authors' code leaves it unbounded."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        count = setup.variables
        self.temporal = nn.Linear(setup.width, count)
        self.across = nn.Linear(count, count)
        self.blend = nn.Linear(2 * count, count)
        self.rate, self.shift = (nn.Parameter(torch.empty(count).uniform_(-1, 1) / count**0.5) for _ in range(2))
        self.others = nn.Buffer(1 - torch.eye(count), persistent=False)

    def beta(self, history: History) -> Tensor:
        trust = torch.exp(-torch.relu(self.shift.addcmul(self.rate, history.delay)))
        beta: Tensor = self.blend(torch.cat([trust.to(history.mask.dtype), history.mask], -1))
        return beta.sigmoid() if self.settings.bounded else beta

    def forward(self, history: History, state: Tensor | None = None) -> Imputed:
        values, unseen = history.values, 1 - history.mask
        temporal = self.temporal(state)
        across = functional.linear(values.addcmul(unseen, temporal), self.across.weight * self.others, self.across.bias)
        blended = torch.lerp(temporal, across, history.at_once(self.beta))
        return Imputed(values.addcmul(unseen, blended), estimates=(temporal, across, blended))

    def loss(self, history: History, imputed: Imputed) -> Tensor:
        first, second, third = ((estimate - history.values).abs() for estimate in imputed.estimates)
        weight: float = self.settings.weight
        return weight * masked_mean(first + second + third, history.mask)
