"""The `mean` imputer."""

from torch import Tensor

from dementia_kit.parts import History, Imputed, Imputer


class MeanImputer(Imputer):
    """Fills each gap with the training mean, which is 0 on the scale of z-scores."""

    halves = stacks = True

    def forward(self, history: History, state: Tensor | None = None) -> Imputed:
        return Imputed(history.values)
