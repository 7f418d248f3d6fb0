"""The `glm` model."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from scipy.special import softmax

from dementia_kit.arrays import Floats
from dementia_kit.models import Forecast, Model, State
from dementia_kit.models.design import Rows
from dementia_kit.models.flat import FlatModel, Learner, Material
from dementia_kit.models.penalised import fit_linear, log_loss

_MOST_ROWS = 50_000
_STATUS_PENALTY, _VALUES_PENALTY = 6, 30
_UNORDERED = 4  # how much more a move against the order of the statuses is penalised
_CORNER = 0.1  # where the absolute error turns smooth, in mean errors


def _columns(rows: Rows) -> tuple[Floats, Floats]:
    """The columns, and how much more than the usual each is penalised."""
    known, timed = rows.filled(), rows.timed()
    blocks = [
        (np.ones((len(rows), 1), np.float32), 1e-3),
        (timed[:, :3], 0.05),
        (timed[:, 3:], 0.5),
        (known, 1),
        (known * timed[:, 1:2], 2),
    ]
    return np.hstack([block for block, _ in blocks]), np.concatenate(
        [np.full(block.shape[1], times) for block, times in blocks]
    )


def _ordered(levels: int) -> Floats:
    """From outputs to logits: the first moves along the order of the statuses, and the rest move each alone."""
    return np.vstack([np.arange(levels) - (levels - 1) / 2, np.eye(levels)]).astype(np.float32)


class Linear(Learner):
    """Ridge-penalised softmax and median regressions, with terms that grow with the horizon."""

    class Settings(Model.Settings):
        penalty: float = Field(1, gt=0)
        """A multiple of the penalty that the cohort's size suggests."""

    def fit(self, material: Material) -> State:
        train, state = material.train, {}
        kept = np.random.default_rng(material.seed).permutation(len(train.rows))[:_MOST_ROWS]
        columns, times = _columns(train.rows)
        # A person's pairs overlap, so the evidence grows with people and not with pairs.
        penalty = self.settings.penalty * times[:, None] * np.sqrt(len(kept) / train.people) * np.sqrt(len(times))
        if levels := train.rows.odds.shape[1]:
            known = kept[train.status[kept] >= 0]
            to_logits, odds, actual = _ordered(levels), train.rows.odds[known], train.status[known]

            def status_loss(outputs: Floats) -> tuple[float, Floats]:
                loss, gradient = log_loss(odds + outputs @ to_logits, actual)
                return loss, gradient @ to_logits.T

            state["status"] = (
                fit_linear(
                    columns[known], status_loss, _STATUS_PENALTY * penalty * np.append(1, np.full(levels, _UNORDERED))
                )
                @ to_logits
            )
        if len(unit := train.unit):
            seen, change = ~np.isnan(train.change[kept]), np.nan_to_num(train.change[kept]) / unit

            def values_loss(outputs: Floats) -> tuple[float, Floats]:
                miss = (outputs - change) * seen
                size = np.sqrt(miss**2 + np.float32(_CORNER**2))
                return float(size.sum(dtype=float)), miss / size

            state["values"] = (
                fit_linear(columns[kept], values_loss, _VALUES_PENALTY * penalty * np.ones(len(unit))) * unit
            )
        return state

    def forecast(self, state: State, rows: Rows) -> Forecast:
        columns = _columns(rows)[0]
        outputs = {kind: columns @ weights.astype(np.float32) for kind, weights in state.items()}
        return Forecast(
            status=softmax(rows.odds + outputs["status"], axis=1) if "status" in state else None,
            values=rows.start + outputs["values"] if "values" in state else None,
        )


class Glm(FlatModel):
    """Penalised linear models on summaries of the history."""

    Settings = Linear.Settings
    learners: ClassVar[Mapping[str, Any]] = {"glm": Linear}
    search: ClassVar[Mapping[str, Any]] = {"penalty": {"low": 0.05, "high": 20, "log": True}}
