"""Competing risks from hazards that are constant within fixed pieces of time after the origin.

The causes are onset, death before onset, and death at any stage.
"""

import torch
from jaxtyping import Float
from torch import Tensor

from dementia_kit.evaluation.survival import CAUSES, EDGES

_STARTS, _LENGTHS = torch.tensor(EDGES[:-1]).float(), torch.tensor(EDGES).float().diff()
# A person's log hazard departs from the base by a constant, and by terms that fade at three speeds.
_BASIS = torch.stack([torch.ones_like(_STARTS), *(torch.exp(-_STARTS / years) - 0.4 for years in (1, 3, 9))])
OUTPUTS = CAUSES * len(_BASIS)


def log_hazards(outputs: Float[Tensor, "*query output"], base: Tensor) -> Float[Tensor, "*query cause piece"]:
    return (base + outputs.float().unflatten(-1, (CAUSES, -1)) @ _BASIS.to(base.device)).clamp(max=3)  # type: ignore[no-any-return]


def poisson_loss(log_hazard: Tensor, exposure: Tensor, events: Tensor) -> Tensor:
    """The negative log likelihood for each origin, averaged."""
    return (log_hazard.exp() * exposure - log_hazard * events).sum((-2, -1)).mean()


def risks(log_hazard: Float[Tensor, "*query cause piece"], horizon: Float[Tensor, " query"]) -> Tensor:
    """The chance of onset, with death competing, and of death. Neither can fall as the horizon grows."""
    spent = (horizon[:, None] - _STARTS.to(horizon.device)).clamp(min=0).minimum(_LENGTHS.to(horizon.device))
    onset, death_first, death = log_hazard.exp().unbind(-2)
    either = (onset + death_first) * spent
    free = torch.exp(either - either.cumsum(-1))
    risk = (free * -torch.expm1(-either) * onset / (onset + death_first + 1e-12)).sum(-1)
    return torch.stack([risk, -torch.expm1(-(death * spent).sum(-1))], -1)
