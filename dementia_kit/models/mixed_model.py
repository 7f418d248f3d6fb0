"""The `mixed-model` baseline."""

import numpy as np

from dementia_kit.arrays import Floats
from dementia_kit.models import Forecast, Model, Panel, Queries, State
from dementia_kit.models.trends import ENOUGH_PEOPLE, fit_trends, of_columns, trends_at


class MixedModel(Model):
    """A straight line for each person and variable, shrunk toward people of the same age, status and static values."""

    def fit(self, train: Panel, validation: Panel, seed: int) -> State:
        sample = train.sample(ENOUGH_PEOPLE)
        return {"columns": fit_trends(sample, sample.values)}

    def forecast(self, state: State, panel: Panel, queries: Queries) -> Forecast:
        if not panel.scores.shape[1]:
            return Forecast()
        level, slope = trends_at(
            of_columns(state["columns"], panel.layout.targets), panel, panel.scores, queries.origin
        )
        return Forecast(values=level + slope * queries.horizon[:, None])

    def impute(self, state: State, panel: Panel) -> Floats:
        return trends_at(state["columns"], panel, panel.values, np.arange(len(panel.person)))[0]
