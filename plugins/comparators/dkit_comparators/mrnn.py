"""The `m-rnn` imputer."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from dementia_kit.parts import History, Imputed, Imputer, Setup, masked_mean


class MRNN(Imputer):
    """Interpolates each variable from its past and future, then across variables (Yoon et al. 2019).

    xi = Linear([forward state before, backward state after]); xh = w·tanh(U (m·x) + V [xi, m] + b) + c, where U has
    a zero diagonal. So the estimate of a cell never sees that cell.
    """

    bidirectional = True

    class Settings(Imputer.Settings):
        hidden: int = Field(8, ge=1, le=1024)
        """The width of the two GRUs, which all variables share."""
        weight: float = Field(1, ge=0)
        """The weight of the imputation loss."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        super().__init__(setup, settings)
        count, hidden = setup.variables, settings.hidden
        self.identity = nn.Parameter(torch.randn(count, 2))
        self.onward, self.back = (nn.GRU(5, hidden, batch_first=True) for _ in range(2))
        self.read_out = nn.Parameter(torch.randn(2, count, 1, hidden) / hidden)
        self.across = nn.Linear(count, count, bias=False)
        self.within = nn.Linear(2 * count, count)
        self.scale, self.shift = nn.Parameter(torch.full([count], 4.0)), nn.Parameter(torch.zeros(count))
        with torch.no_grad():  # start as the interpolation itself
            self.across.weight.zero_()
            self.within.weight.copy_(torch.eye(count, 2 * count) / 4)
            self.within.bias.zero_()

    def _before(self, gru: nn.GRU, read_out: Tensor, history: History) -> Tensor:
        """What the visits before each visit say of each variable."""
        people, visits, count = history.values.shape
        if visits == 1:
            return torch.zeros_like(history.values)
        cells = torch.stack([history.values, history.mask, history.delay.log1p()], -1)[:, :-1].transpose(1, 2)
        named = torch.cat([cells, self.identity[:, None].expand(people, count, visits - 1, 2)], -1)
        states = gru(named.flatten(0, 1))[0].unflatten(0, (people, count))
        return functional.pad((states * read_out).sum(-1), (1, 0)).transpose(1, 2)

    def estimates(self, history: History) -> tuple[Tensor, Tensor]:
        values, mask, valid = history.values, history.mask, history.valid
        mirror = torch.where(valid, valid.sum(1, keepdim=True) - 1 - history.number, 0)
        cells = mirror[..., None].expand_as(values)
        gaps = values.masked_fill(mask == 0, torch.nan)
        backward = History.of(gaps.gather(1, cells), -history.years.gather(1, mirror), history.context, valid)
        after = self._before(self.back, self.read_out[1], backward).gather(1, cells)
        in_time = self._before(self.onward, self.read_out[0], history) + after
        others = self.across.weight * (1 - torch.eye(len(self.scale), device=values.device))
        mixed = functional.linear(values, others) + self.within(torch.cat([in_time, mask], -1))
        return in_time, self.scale * mixed.tanh() + self.shift

    def forward(self, history: History, state: Tensor | None = None) -> Imputed:
        estimates, values, mask = self.estimates(history), history.values, history.mask
        loss = sum((masked_mean((one - values) ** 2, mask) + 1e-8).sqrt() for one in estimates)
        return Imputed(values + (1 - mask) * estimates[1], loss=self.settings.weight * loss)
