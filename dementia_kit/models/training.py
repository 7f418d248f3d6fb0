"""Gradient descent with early stopping, for every torch model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from dementia_kit.errors import InputError
from dementia_kit.models.descent import Descent
from dementia_kit.models.interface import State
from dementia_kit.models.optimiser import Optimiser

_STEPS_A_CHECK = 150  # a long epoch is checked part-way too
_LEAST_GAIN = 2e-4


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a while, and leave the caller's generators as they were."""
    with torch.random.fork_rng(range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)):
        torch.manual_seed(seed)
        yield


def weights_of(module: nn.Module) -> State:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, weights: State) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def take_step(optimisers: Iterable[Optimiser], loss_of: Callable[[], Tensor], device: str, halved: bool) -> None:
    """One step down a loss. `halved` multiplies matrices in bfloat16."""
    with torch.autocast(device, torch.bfloat16, enabled=halved):
        loss = loss_of()
    loss.backward()
    with torch.autocast(device, torch.bfloat16, enabled=halved):
        for optimiser in optimisers:
            optimiser.step()


@dataclass
class _Course:
    """One module's best weights so far, and how long it has waited for better."""

    optimiser: Optimiser
    best: float = torch.inf
    kept: State = field(default_factory=dict)
    waited: int = 0

    @property
    def ended(self) -> bool:
        return self.waited >= self.optimiser.settings.patience

    def note(self, loss: float) -> None:
        settings = self.optimiser.settings
        if not loss < torch.inf:
            raise InputError(
                f"Training diverged: the loss became {loss} at a learning rate of {settings.learning_rate:g}.\n"
                "Lower `learning_rate` with --set."
            )
        self.waited = 0 if loss < self.best - _LEAST_GAIN else self.waited + 1
        if loss < self.best:
            self.best, self.kept = loss, weights_of(self.optimiser.module)
        if self.waited == (settings.patience + 1) // 2:
            self.optimiser.rate /= 3


def descend(
    modules: Sequence[nn.Module],
    epoch: Callable[[], Iterable[Any]],
    loss_of: Callable[[Any], Tensor],
    validation_losses: Callable[[], Sequence[float]],
    settings: Descent,
    halved: bool = False,
) -> list[State]:
    """Train on each batch that `epoch` yields, and return the weights that did best on the validation people.

    Several modules train side by side on the sum of their losses. Each steps and stops as it would alone.
    """
    courses, device = [_Course(Optimiser(module, settings)) for module in modules], next(modules[0].parameters()).device

    def stretches() -> Iterator[None]:
        for _ in range(settings.epochs):
            for step, batch in enumerate(epoch(), 1):
                going = [course.optimiser for course in courses if not course.ended]
                take_step(going, lambda: loss_of(batch), device.type, halved)  # noqa: B023
                if step % _STEPS_A_CHECK == 0:
                    yield
            yield

    for _ in stretches():
        with ExitStack() as stack:
            for course in courses:
                stack.enter_context(course.optimiser.averaged())
            for course, loss in zip(courses, validation_losses(), strict=True):
                if not course.ended:
                    course.note(loss)
        if all(course.ended for course in courses):
            break
    return [course.kept for course in courses]
