"""The `mlp` model."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
lazy from torch import Tensor

from dementia_kit.arrays import Floats
from dementia_kit.models import Forecast, Model, State
from dementia_kit.models.descent import Small
from dementia_kit.models.design import Examples, Rows
from dementia_kit.models.flat import FlatModel, Learner, Material
lazy from dementia_kit.models.ensemble import fit_ensemble, outputs_of
lazy from dementia_kit.parts import masked_mean

_VALUES_WEIGHT = 2.5  # beside the status, which says less about the course for each visit


def _columns(rows: Rows) -> Floats:
    # The horizon is exact, so it is scaled up until the training noise hardly touches it.
    timed = rows.timed()
    return np.hstack([rows.filled(), timed[:, :2] * 3, timed[:, 2:]])


def _logits(outputs: Tensor, odds: Tensor) -> Tensor:
    """The first output moves along the order of the statuses, and the next ones move each alone."""
    levels = odds.shape[-1]
    order = odds.new_tensor(range(levels)) - (levels - 1) / 2
    return odds + 1.5 * (outputs[..., :1] * order + outputs[..., 1 : 1 + levels])


class Networks(Learner):
    """Small networks that each forecast the status and every variable together."""

    class Settings(Model.Settings, Small):
        optimiser: Literal["adamw", "muon"] = "muon"
        """`muon` steps each weight matrix along its orthogonalised gradient."""

    def fit(self, material: Material) -> State:
        train, levels, unit = material.train, material.train.rows.odds.shape[1], material.train.unit

        def arrays(examples: Examples) -> list[np.ndarray]:
            change, hits = examples.change / unit, examples.status[:, None] == np.arange(levels)
            return [
                _columns(examples.rows),
                examples.rows.odds,
                hits.astype(np.float32),
                np.nan_to_num(change),
                np.isfinite(change).astype(np.float32),
            ]

        def loss(outputs: Tensor, odds: Tensor, hits: Tensor, change: Tensor, seen: Tensor) -> Tensor:
            # torch's softmax is slow along a short last axis.
            logs = _logits(outputs, odds).transpose(1, 2).log_softmax(1)
            return masked_mean(-logs, hits.transpose(1, 2)) + _VALUES_WEIGHT * masked_mean(
                (outputs[..., 1 + levels :] - change).abs(), seen
            )

        count = 1 + levels + len(unit)
        fitted = fit_ensemble(arrays(train), arrays(material.validation), count, loss, self.settings, material)
        return fitted | {"unit": unit}

    def forecast(self, state: State, rows: Rows) -> Forecast:
        outputs, levels = outputs_of(state, _columns(rows)), rows.odds.shape[1]
        return Forecast(
            status=_logits(outputs, outputs.new_tensor(rows.odds)).softmax(-1).mean(0).numpy() if levels else None,
            values=rows.start + outputs[..., 1 + levels :].mean(0).numpy() * state["unit"]
            if len(state["unit"])
            else None,
        )


class Mlp(FlatModel):
    """An ensemble of small networks on summaries of the history."""

    Settings = Networks.Settings
    learners: ClassVar[Mapping[str, Any]] = {"mlp": Networks}
    search: ClassVar[Mapping[str, Any]] = {
        "learning_rate": {"low": 1e-3, "high": 2e-2, "log": True},
        "width": [16, 32, 64, 128],
    }
