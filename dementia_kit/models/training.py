"""Gradient descent with early stopping, for every torch model."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from pydantic import Field
from torch import Tensor, nn

from dementia_kit.errors import InputError
from dementia_kit.models.interface import State
from dementia_kit.settings import Settings


class Descent(Settings):
    learning_rate: float = Field(0.005, gt=0)
    """AdamW's step size."""
    weight_decay: float = Field(0.01, ge=0)
    """AdamW's decay."""
    epochs: int = Field(100, ge=1)
    """The most passes over the training people."""
    patience: int = Field(8, ge=1)
    """Stop after this many checks with no better loss on the validation people."""


_STEPS_A_CHECK = 150  # a long epoch is checked part-way too
_LEAST_GAIN = 2e-4


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a while, and leave the caller's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def weights_of(module: nn.Module) -> State:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, weights: State) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def descend(
    module: nn.Module,
    epoch: Callable[[], Iterable[Any]],
    loss_of: Callable[[Any], Tensor],
    validation_loss: Callable[[], float],
    settings: Descent,
) -> State:
    """Train on each batch that `epoch` yields, and return the weights that did best on the validation people."""
    parameters = list(module.parameters())
    optimiser = torch.optim.AdamW(parameters, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)

    def stretches() -> Iterator[None]:
        for _ in range(settings.epochs):
            for step, batch in enumerate(epoch(), 1):
                optimiser.zero_grad()
                loss_of(batch).backward()
                nn.utils.clip_grad_norm_(parameters, 1.0, foreach=parameters[0].device.type != "mps")
                optimiser.step()
                if step % _STEPS_A_CHECK == 0:
                    yield
            yield

    best, kept, waited = torch.inf, {}, 0
    for _ in stretches():
        with torch.no_grad():
            module.eval()
            loss = validation_loss()
            module.train()
        if not loss < torch.inf:
            raise InputError(
                f"Training diverged: the loss became {loss} at a learning rate of {settings.learning_rate:g}.\n"
                "Lower `learning_rate` with --set."
            )
        waited = 0 if loss < best - _LEAST_GAIN else waited + 1
        if loss < best:
            best, kept = loss, weights_of(module)
        if waited >= settings.patience:
            break
        if waited == (settings.patience + 1) // 2:
            optimiser.param_groups[0]["lr"] /= 3
    return kept
