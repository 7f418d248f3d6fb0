"""The `carry-forward` baseline."""

import numpy as np
import polars as pl

from dementia_kit.arrays import Floats
from dementia_kit.models import Forecast, Model, Pairs, Panel, Queries, State

_MOST_PAIRS = 2_000_000


def transitions(panel: Panel, pairs: Pairs) -> Floats:
    """The share of each later status, given the status at the origin. The last row is for an unknown one."""
    levels = panel.layout.levels
    known = pairs[panel.status[pairs.target] >= 0]
    counts = np.full((levels + 1, levels), 0.5)
    np.add.at(counts, (panel.stage[known.origin], panel.status[known.target]), 1)
    counts[-1] = counts.sum(axis=0)
    return counts / counts.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


class CarryForward(Model):
    """Each variable stays at its last value. The status follows the training people's table of changes."""

    def fit(self, train: Panel, validation: Panel, seed: int) -> State:
        medians = np.array([pl.Series(column, nan_to_null=True).median() or 0 for column in train.scores.T], float)
        return {"transitions": transitions(train, train.pairs(_MOST_PAIRS)), "medians": medians}

    def forecast(self, state: State, panel: Panel, queries: Queries) -> Forecast:
        last = panel.last_scores[queries.origin]
        return Forecast(
            status=state["transitions"][panel.stage[queries.origin]] if panel.layout.levels else None,
            values=np.where(np.isnan(last), state["medians"], last) if last.shape[1] else None,
        )
