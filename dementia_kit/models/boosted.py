"""The `boosted` model."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from scipy.special import softmax
lazy import lightgbm

from dementia_kit.arrays import Floats
from dementia_kit.models import Forecast, Model, State
from dementia_kit.models.design import Rows
from dementia_kit.models.flat import FlatModel, Learner, Material


def _columns(rows: Rows) -> Floats:
    return np.hstack([rows.known, rows.timed()])


class Trees(Learner):
    """LightGBM, one model a target, all on the same bins."""

    class Settings(Model.Settings):
        rounds: int | None = Field(None, ge=1)
        """Trees for each target. By default, from 100 to 50 as the cohort grows."""
        learning_rate: float | None = Field(None, gt=0, le=1)
        """By default, from 0.03 to 0.15 as the cohort grows."""
        leaves: int | None = Field(None, ge=2, le=4096)
        """In each tree. By default, from 4 to 24 as the cohort grows."""

    def fit(self, material: Material) -> State:
        train, own = material.train, self.settings
        size = np.log10(train.people)
        rounds = own.rounds or int(np.interp(size, [2.6, 4], [100, 50]))
        options = {
            "num_leaves": own.leaves or int(np.interp(size, [2, 2.6, 3.5, 4.5], [4, 8, 14, 24])),
            "learning_rate": own.learning_rate or np.interp(size, [2, 2.6, 4], [0.03, 0.045, 0.15]),
            "min_data_in_leaf": int(np.clip(4 * len(train.rows) / train.people, 10, 100)),
            "feature_fraction": 0.3,
            "bagging_fraction": 0.6,
            "bagging_freq": 1,
            "lambda_l2": 5,
            "extra_trees": material.seed % 2 == 0,  # every other split, since the two kinds err differently
            "max_bin": 63,
            "feature_pre_filter": False,
            "seed": material.seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,
            "verbose": -1,
        }
        binned = lightgbm.Dataset(_columns(train.rows), np.zeros(len(train.rows)), params=options).construct()

        def boost(labels: np.ndarray, seen: np.ndarray, start: Floats | None, **objective: Any) -> str | None:
            if seen.sum() < 10:
                return None
            subset = binned.subset(np.flatnonzero(seen).tolist()).construct().set_label(labels[seen])
            subset.set_init_score(None if start is None else start[seen])
            return lightgbm.train(options | objective, subset, rounds, keep_training_booster=True).model_to_string()

        state: State = {"values": [boost(change, ~np.isnan(change), None, objective="l1") for change in train.change.T]}
        odds, known = train.rows.odds, train.status >= 0
        if odds.shape[1] == 2:
            state["status"] = boost(train.status, known, odds[:, 1] - odds[:, 0], objective="binary")
        elif odds.shape[1] > 2:
            state["status"] = boost(train.status, known, odds, objective="multiclass", num_class=odds.shape[1])
        return state

    def forecast(self, state: State, rows: Rows) -> Forecast:
        columns = _columns(rows)

        def shift(trees: str | None) -> Floats:
            if trees is None:
                return np.zeros((len(rows), 1))
            return np.reshape(lightgbm.Booster(model_str=trees).predict(columns, raw_score=True), (len(rows), -1))

        logits = shift(state.get("status"))
        return Forecast(
            status=softmax(rows.odds + logits * ([0, 1] if rows.odds.shape[1] == 2 else 1), axis=1)
            if rows.odds.shape[1]
            else None,
            values=rows.start + np.hstack([shift(trees) for trees in state["values"]]) if state["values"] else None,
        )


class Boosted(FlatModel):
    """Gradient-boosted trees on summaries of the history."""

    Settings = Trees.Settings
    learners: ClassVar[Mapping[str, Any]] = {"boosted": Trees}
    search: ClassVar[Mapping[str, Any]] = {
        "learning_rate": {"low": 0.01, "high": 0.2, "log": True},
        "leaves": [4, 8, 16, 32],
    }
