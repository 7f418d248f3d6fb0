"""Small networks that give each cause's hazard, from rows and what followed them."""

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from dementia_kit.arrays import Floats
from dementia_kit.models import State
from dementia_kit.models.descent import Small
from dementia_kit.models.ensemble import fit_ensemble, outputs_of
from dementia_kit.models.flat import Material
from dementia_kit.models.follow_up import FollowUp
from dementia_kit.parts import hazards

_WIDEST = 1.5


def fit_hazards(train: list[Floats], validation: list[Floats], settings: Small, material: Material) -> State:
    """`train` and `validation` each hold the rows, the years at risk and the events."""
    base = FollowUp(*train[1:]).base()
    offset = torch.tensor(base, device=material.device)

    def loss(outputs: Tensor, exposure: Tensor, events: Tensor) -> Tensor:
        return hazards.poisson_loss(hazards.log_hazards(outputs, offset), exposure, events)

    state = fit_ensemble(train, validation, hazards.OUTPUTS, loss, settings, material)
    # Noise and early stopping flatten the hazards and leave their level loose. Set the spread where the likelihood
    # of all these people is highest, then rescale each piece so that expected and observed events agree.
    rows, exposure, events = (np.concatenate(both) for both in zip(train, validation, strict=True))
    outputs, observed = outputs_of(state, rows).mean(0), events.sum(axis=0, dtype=float)

    def fitted(spread: float) -> tuple[float, Floats]:
        logs = hazards.log_hazards(spread * outputs, torch.tensor(base)).numpy()
        expected = (np.exp(logs) * exposure).sum(axis=0, dtype=float)
        return float((observed * np.log(expected + 1e-9)).sum() - (logs * events).sum(dtype=float)), expected

    spread = float(minimize_scalar(lambda own: fitted(own)[0], bounds=(0.5, _WIDEST), options={"xatol": 0.02}).x)
    base = base + np.log((observed + 5) / (fitted(spread)[1] + 5)).astype(np.float32)
    return state | {"spread": spread, "base": base}


def risks_of(state: State, rows: Floats, horizon: Floats) -> Floats:
    logs = hazards.log_hazards(state["spread"] * outputs_of(state, rows).mean(0), torch.tensor(state["base"]))
    return hazards.risks(logs, torch.tensor(horizon).float()).numpy()
