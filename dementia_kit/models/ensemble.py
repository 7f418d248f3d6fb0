"""Several small networks from different seeds, trained side by side in batched matrix products."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from dementia_kit.arrays import Floats
from dementia_kit.models import State
from dementia_kit.models.descent import Small
from dementia_kit.models.flat import Material
from dementia_kit.models.training import descend, load_weights, seeded

Loss = Callable[..., Tensor]
"""From outputs [seed, row, output], and those rows of each target, to their mean loss."""


class Ensemble(nn.Module):
    def __init__(self, sizes: Sequence[int], seeds: int) -> None:
        super().__init__()
        pairs = list(itertools.pairwise(sizes))
        self.weights = nn.ParameterList(
            torch.randn(seeds, below, above) / max(below, 1) ** 0.5 for below, above in pairs
        )
        self.biases = nn.ParameterList(torch.zeros(seeds, 1, above) for _, above in pairs)
        with torch.no_grad():
            self.weights[0] *= 0.5
            self.weights[-1] *= 0.05

    def forward(self, rows: Float[Tensor, "#seed row column"]) -> Float[Tensor, "seed row output"]:
        hidden = rows.expand(len(self.weights[0]), -1, -1)
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            hidden = torch.baddbmm(bias, nn.functional.silu(hidden) if depth else hidden, weight)
        return hidden


def fit_ensemble(
    train: Sequence[np.ndarray],
    validation: Sequence[np.ndarray],
    outputs: int,
    loss: Loss,
    settings: Small,
    material: Material,
) -> State:
    """`train` and `validation` each hold the rows, then the targets. Noise on the rows stands in for more people."""
    people, device = material.train.people, material.device
    own, held = ([torch.tensor(array, device=device) for array in arrays] for arrays in (train, validation))
    count, width = len(own[0]), settings.width or (32 if people < 2000 else 64)
    sizes, size = [own[0].shape[1], width, width, outputs], int(np.clip(count // 5, 16, 512))
    spread = 0.8 * (300 / max(people, 100)) ** 0.5

    def epoch() -> Sequence[Tensor]:
        """Each network sees the rows in its own order."""
        return torch.rand(settings.seeds, count).argsort(1).to(device).tensor_split(max(count // size, 1), 1)

    def loss_of(chosen: Tensor) -> Tensor:
        rows, *targets = (tensor.index_select(0, chosen.flatten()).unflatten(0, chosen.shape) for tensor in own)
        start = int(torch.randint(len(noise) - rows.numel(), ()))
        return loss(ensemble(rows + noise[start : start + rows.numel()].view_as(rows)), *targets)

    def validation_loss() -> list[float]:
        rows, *targets = (tensor[None] for tensor in (held if len(held[0]) else own))
        return [float(loss(ensemble(rows).mean(0, keepdim=True), *targets))]

    with seeded(material.seed):
        # Drawing fresh noise would cost as much as the step itself, so each step takes a slice of this.
        noise = (spread * torch.randn(8 * settings.seeds * size * sizes[0] + 2**16)).to(device)
        ensemble = Ensemble(sizes, settings.seeds).to(device)
        [weights] = descend([ensemble], epoch, loss_of, validation_loss, settings)
    return {"sizes": sizes, "seeds": settings.seeds, "weights": weights}


@torch.no_grad()
def outputs_of(state: State, rows: Floats) -> Float[Tensor, "seed row output"]:
    with seeded(0):
        ensemble = Ensemble(state["sizes"], state["seeds"])
    load_weights(ensemble, state["weights"])
    return torch.cat([ensemble(piece[None]) for piece in torch.tensor(rows).split(4096)], 1)
