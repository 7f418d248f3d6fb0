"""The blend's member for the risks of onset and death."""

import numpy as np

from dementia_kit.models import Forecast, Model, Panel, Queries, State
from dementia_kit.models.descent import Small
from dementia_kit.models.design import Rows
from dementia_kit.models.flat import Learner, Material
from dementia_kit.models.follow_up import FollowUp, follow_up
lazy from dementia_kit.models.hazard_networks import fit_hazards, risks_of

_MOST_ORIGINS = 80_000


class Risks(Learner):
    """Small networks that give each cause's hazard from summaries of the history."""

    class Settings(Model.Settings, Small):
        pass

    def fit(self, material: Material) -> State:
        if not material.panels[0].layout.has_risk:
            return {}

        def followed(panel: Panel) -> tuple[Rows, FollowUp]:
            candidates = np.flatnonzero(panel.layout.deaths | ~panel.reached | (panel.number == 0))
            origins = np.sort(np.random.default_rng(material.seed).permutation(candidates)[:_MOST_ORIGINS])
            return material.design.rows(panel, Queries(origins, 0.0 * origins)), follow_up(panel, origins)

        train, validation = map(followed, material.panels)
        return fit_hazards(train, validation, self.settings, material)

    def forecast(self, state: State, rows: Rows) -> Forecast:
        return Forecast(risk=risks_of(state, rows))
