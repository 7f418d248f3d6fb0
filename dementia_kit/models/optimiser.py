"""One module's steps down its gradient, and the running mean of its weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.optim.adamw import adamw

from dementia_kit.models.descent import Descent

_MOMENTUM = 0.9
_RECENCY = 6  # step k counts in the mean as k ** (_RECENCY - 1) (Shamir and Zhang 2013)
_HALVING = 100  # steps after which Muon's rate is half its first
_NARROWEST = 9  # rows and columns of a matrix that Muon steps
_MUON_SIZE = 0.4  # an update's root mean square, in learning rates


def orthogonalised(matrix: Float[Tensor, "stack row column"]) -> Float[Tensor, "stack row column"]:
    """Singular values moved toward 1, by three Newton-Schulz rounds (Jordan et al. 2024)."""
    if matrix.shape[-2] > matrix.shape[-1]:
        return orthogonalised(matrix.mT).mT
    matrix = matrix / (torch.linalg.matrix_norm(matrix, keepdim=True) + 1e-7)
    for _ in range(3):
        gram = matrix @ matrix.mT
        matrix = matrix.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def _gradients(weights: list[Tensor]) -> list[Tensor]:
    return [weight.grad for weight in weights if weight.grad is not None]


class Optimiser:
    """torch's optimiser classes import its compiler, which takes longer than a small fit. Its functions do not."""

    def __init__(self, module: nn.Module, settings: Descent) -> None:
        self.module, self.settings, self.rate, self.steps = module, settings, settings.learning_rate, 0
        self.weights: list[Tensor] = list(module.parameters())
        self.means = [weight.detach().clone() for weight in self.weights]
        self.moments = {
            weight: (torch.zeros_like(weight), torch.zeros_like(weight), weight.new_zeros(()))
            for weight in self.weights
        }

    def _muon(self, weights: list[Tensor], rate: float) -> None:
        """Step weights of one shape."""
        gradients, shape = _gradients(weights), weights[0].shape
        momenta = [self.moments[weight][0] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        torch._foreach_lerp_(gradients, momenta, _MOMENTUM)
        updates = orthogonalised(torch.stack(gradients).flatten(0, -3)).reshape(-1, *shape)
        for weight, update in zip(weights, updates, strict=True):
            weight.mul_(1 - rate * self.settings.weight_decay)
            weight.sub_(update, alpha=rate * _MUON_SIZE * max(shape[-2:]) ** 0.5)

    def _adamw(self, weights: list[Tensor], rate: float) -> None:
        firsts, seconds, counts = map(list, zip(*(self.moments[weight] for weight in weights), strict=True))
        adamw(
            *(weights, _gradients(weights), firsts, seconds, [], counts),
            fused=True,
            amsgrad=False,
            beta1=_MOMENTUM,
            beta2=0.999,
            lr=rate,
            weight_decay=self.settings.weight_decay,
            eps=1e-8,
            maximize=False,
        )

    @torch.no_grad()
    def step(self) -> None:
        """Use up the gradients."""
        nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=self.weights[0].device.type != "mps")
        muon, alike = self.settings.optimiser == "muon", dict[torch.Size | None, list[Tensor]]()
        # Muon's steps do not shrink with the gradient, and at a constant rate it settles at a worse loss.
        rate = self.rate / (1 + self.steps / _HALVING) if muon else self.rate
        for weight in (weight for weight in self.weights if weight.grad is not None):
            matrix = muon and weight.ndim > 1 and min(weight.shape[-2:]) >= _NARROWEST
            alike.setdefault(weight.shape if matrix else None, []).append(weight)
        for shape, weights in alike.items():
            (self._muon if shape else self._adamw)(weights, rate)
        torch._foreach_lerp_(self.means, self.weights, _RECENCY / (_RECENCY + self.steps * self.settings.average))
        self.steps += 1
        self.module.zero_grad()

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """For a while, the module forecasts, with the mean weights."""
        with torch.no_grad():
            latest = [weight.clone() for weight in self.weights]
            torch._foreach_copy_(self.weights, self.means)
            self.module.eval()
            yield
            self.module.train()
            torch._foreach_copy_(self.weights, latest)
