import numpy as np

from dementia_kit.models import Forecast, Model, Panel, Queries, State


class Drift(Model):
    """Moves each variable from its last value at the training people's mean rate."""

    def fit(self, train: Panel, validation: Panel, seed: int) -> State:
        pairs = train.pairs()
        change = train.scores[pairs.target] - train.last_scores[pairs.origin]
        return {"rate": np.nansum(change, axis=0) / np.maximum(pairs.horizon @ np.isfinite(change), 1)}

    def forecast(self, state: State, panel: Panel, queries: Queries) -> Forecast:
        last = np.nan_to_num(panel.last_scores[queries.origin])
        return Forecast(values=last + state["rate"] * queries.horizon[:, None])
