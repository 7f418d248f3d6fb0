"""Linear models with a ridge penalty, for any smooth loss."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from dementia_kit.arrays import Floats, Ints

Loss = Callable[[Floats], tuple[float, Floats]]
"""From the outputs [row, output] to the summed loss and its gradient."""


def fit_linear(rows: Floats, loss: Loss, penalty: Floats, rounds: int = 60) -> Floats:
    """The weights [column, output] that minimise the loss plus penalty·weight²/2."""
    # Scaling each weight by its curvature lets L-BFGS finish in a few dozen rounds.
    scale = 1 / np.sqrt(0.25 * np.einsum("ij,ij->j", rows, rows)[:, None] + penalty + 1e-6)

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(penalty.shape) * scale
        value, gradient = loss(rows @ weights.astype(rows.dtype))
        slope = rows.T @ gradient.astype(rows.dtype) + penalty * weights
        return value + 0.5 * float((penalty * weights**2).sum()), (slope * scale).ravel()

    found = minimize(
        objective, np.zeros(penalty.size), jac=True, method="L-BFGS-B", options={"maxiter": rounds, "ftol": 1e-6}
    )
    return found.x.reshape(penalty.shape) * scale  # type: ignore[no-any-return]


def log_loss(logits: Floats, actual: Ints) -> tuple[float, Floats]:
    logs, rows = log_softmax(logits, axis=1), np.arange(len(actual))
    gradient = np.exp(logs)
    gradient[rows, actual] -= 1
    return -float(logs[rows, actual].sum(dtype=float)), gradient
