"""Small networks that give each cause's hazard, from rows and what followed them."""

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from dementia_kit.arrays import Bools, Floats
from dementia_kit.models import State
from dementia_kit.models.descent import Small
from dementia_kit.models.design import Rows
from dementia_kit.models.ensemble import fit_ensemble, outputs_of
from dementia_kit.models.flat import Material
from dementia_kit.models.follow_up import FollowUp
from dementia_kit.models.penalised import fit_linear
from dementia_kit.parts import hazards

Followed = tuple[Rows, FollowUp]

_WIDEST = 1.5
_STRETCHES = ((-5, -1.5), (-1.5, 0), (0, 5))  # of log hazard, from that of a typical event; each has its own slope
_PENALTIES = np.array([5.0, *[20] * (2 * len(_STRETCHES) + 1)])  # of each term of a bend, in events


def _terms(distance: Floats, first: Bools) -> Floats:
    """A bent line, and how it differs for forecasts from a first visit."""
    slopes = (distance.clip(*ends) - np.clip(0, *ends) for ends in _STRETCHES)
    line = np.column_stack([np.ones_like(distance), *slopes])
    return np.hstack([line, line * first[:, None]])


def _spread(outputs: Tensor, base: Floats, followed: FollowUp) -> float:
    """The multiple of the outputs with the highest likelihood, whatever each piece's level."""
    observed = followed.events.sum(axis=0, dtype=float)

    def loss(spread: float) -> float:
        logs = hazards.log_hazards(spread * outputs, torch.tensor(base)).numpy()
        expected = (np.exp(logs) * followed.exposure).sum(axis=0, dtype=float)
        return float((observed * np.log(expected + 1e-9)).sum() - (logs * followed.events).sum(dtype=float))

    return float(minimize_scalar(loss, bounds=(0.5, _WIDEST), options={"xatol": 0.02}).x)


def _bend(logs: Floats, first: Bools, exposure: Floats, events: Floats) -> Floats:
    """For one cause and piece: the log hazard of a typical event, then the Poisson regression's weights."""
    seen = (exposure > 0) | (events > 0)
    if not seen.any():
        return np.zeros(1 + len(_PENALTIES))
    logs, expected, events = logs[seen].astype(float), np.exp(logs[seen]) * exposure[seen], events[seen]
    middle = float(np.average(logs, weights=expected + 1e-12))

    def loss(shift: Floats) -> tuple[float, Floats]:
        means = expected * np.exp(shift[:, 0].clip(max=20))
        return float((means - events * shift[:, 0]).sum()), (means - events)[:, None]

    return np.append(middle, fit_linear(_terms(logs - middle, first[seen]), loss, _PENALTIES[:, None]))


def fit_hazards(train: Followed, validation: Followed, settings: Small, material: Material) -> State:
    base = train[1].base()
    offset = torch.tensor(base, device=material.device)

    def loss(outputs: Tensor, exposure: Tensor, events: Tensor) -> Tensor:
        return hazards.poisson_loss(hazards.log_hazards(outputs, offset), exposure, events)

    own, held = ([rows.filled(), followed.exposure, followed.events] for rows, followed in (train, validation))
    state = fit_ensemble(own, held, hazards.OUTPUTS, loss, settings, material)
    # Noise and early stopping leave the hazards too flat, and too straight: the illest people's level off, and a first
    # visit says less than a later one. So they are widened, then bent in each piece, to fit all these people.
    known, exposure, events = (np.concatenate(both) for both in zip(own, held, strict=True))
    outputs, first = outputs_of(state, known).mean(0), np.concatenate([train[0].first, validation[0].first])
    spread = _spread(outputs, base, FollowUp(exposure, events))
    logs = hazards.log_hazards(spread * outputs, torch.tensor(base)).numpy()
    cells = zip(*(array.reshape(len(logs), -1).T for array in (logs, exposure, events)), strict=True)
    bends = np.array([_bend(cell, first, *followed) for cell, *followed in cells])
    return state | {"spread": spread, "base": base, "bends": bends}


def risks_of(state: State, rows: Rows) -> Floats:
    outputs = state["spread"] * outputs_of(state, rows.filled()).mean(0)
    logs = hazards.log_hazards(outputs, torch.tensor(state["base"]))
    cells = zip(logs.flatten(1).T.numpy(), state["bends"], strict=True)
    shifts = np.column_stack([_terms(cell - bend[0], rows.first) @ bend[1:] for cell, bend in cells])
    return hazards.risks(logs + logs.new_tensor(shifts).view_as(logs), logs.new_tensor(rows.horizon)).numpy()
