"""The blend's member for the risks of onset and death."""

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from dementia_kit.models import Forecast, Model, Panel, Queries, State
from dementia_kit.models.design import Rows
from dementia_kit.models.ensemble import Small, fit_ensemble, outputs_of
from dementia_kit.models.flat import Material
from dementia_kit.models.follow_up import FollowUp, follow_up
from dementia_kit.parts import hazards

_MOST_ORIGINS = 80_000
_WIDEST = 1.5


def _best_spread(outputs: Tensor, base: np.ndarray, exposure: np.ndarray, events: np.ndarray) -> float:
    def loss(spread: float) -> float:
        logs = hazards.log_hazards(spread * outputs, torch.tensor(base)).numpy()
        expected, counts = (np.exp(logs) * exposure).sum(axis=0, dtype=float), events.sum(axis=0, dtype=float)
        return float((counts * np.log(expected + 1e-9)).sum() - (logs * events).sum(dtype=float))

    return float(minimize_scalar(loss, bounds=(0.5, _WIDEST), options={"xatol": 0.02}).x)


class Risks:
    """Small networks that give each cause's hazard from summaries of the history."""

    class Settings(Model.Settings, Small):
        pass

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def fit(self, material: Material) -> State:
        if not material.panels[0].layout.has_risk:
            return {}

        def arrays(panel: Panel) -> list[np.ndarray]:
            candidates = np.flatnonzero(panel.layout.deaths | ~panel.reached | (panel.number == 0))
            origins = np.sort(np.random.default_rng(material.seed).permutation(candidates)[:_MOST_ORIGINS])
            followed = follow_up(panel, origins)
            return [
                material.design.rows(panel, Queries(origins, 0.0 * origins)).filled(),
                followed.exposure,
                followed.events,
            ]

        train, validation = map(arrays, material.panels)
        base = FollowUp(*train[1:]).base()
        offset = torch.tensor(base, device=material.device)

        def loss(outputs: Tensor, exposure: Tensor, events: Tensor) -> Tensor:
            return hazards.poisson_loss(hazards.log_hazards(outputs, offset), exposure, events)

        state = fit_ensemble(
            train,
            validation,
            hazards.OUTPUTS,
            loss,
            self.settings,
            material.train.people,
            material.seed,
            material.device,
        )
        # Noise and early stopping flatten the hazards and leave their level loose. Set the spread where the likelihood
        # of all these people is highest, then rescale each piece so that expected and observed events agree.
        train = [np.concatenate(both) for both in zip(train, validation, strict=True)]
        state["spread"] = _best_spread(outputs_of(state, train[0]).mean(0), base, *train[1:])
        expected = self._log_hazards(state | {"base": base}, train[0]).exp().numpy() * train[1]
        return state | {"base": base + np.log((train[2].sum(axis=0) + 5) / (expected.sum(axis=0) + 5))}

    def _log_hazards(self, state: State, known: np.ndarray) -> Tensor:
        return hazards.log_hazards(state["spread"] * outputs_of(state, known).mean(0), torch.tensor(state["base"]))

    def forecast(self, state: State, rows: Rows) -> Forecast:
        return Forecast(
            risk=hazards.risks(self._log_hazards(state, rows.filled()), torch.tensor(rows.horizon).float()).numpy()
        )
