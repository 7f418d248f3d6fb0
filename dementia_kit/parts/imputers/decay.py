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

    recurrent = True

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

    def forward(self, history: History, state: Tensor | None = None) -> Imputed:
        values, mask = history.values, history.mask
        unseen = 1 - mask
        temporal = self.temporal(state)
        across = functional.linear(values.addcmul(unseen, temporal), self.across.weight * self.others, self.across.bias)
        trust = torch.exp(-torch.relu(self.shift.addcmul(self.rate, history.delay)))
        beta = self.blend(torch.cat([trust, mask], -1))
        blended = torch.lerp(temporal, across, beta.sigmoid() if self.settings.bounded else beta)
        errors = (torch.stack([temporal, across, blended]) - values).abs()
        return Imputed(values.addcmul(unseen, blended), loss=self.settings.weight * masked_mean(errors, mask))
