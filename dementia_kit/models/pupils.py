"""Training networks on their batches: each alone, or stacked where they have one shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from dementia_kit.models.batches import Batch
from dementia_kit.models.descent import Descent
from dementia_kit.models.interface import State
from dementia_kit.models.sequence import Sequential
from dementia_kit.models.stacking import Stack
from dementia_kit.models.training import descend, seeded


@dataclass(frozen=True)
class Pupil:
    """A new network, with all that it is trained on."""

    network: Sequential
    facts: State  # what builds the network again
    batches: Sequence[Batch]
    checks: Sequence[Batch]
    descent: Descent
    halved: bool

    @cached_property
    def shares(self) -> list[float]:
        """Each batch's weight. Every pair counts alike, though long records fill a batch with more."""
        sizes = np.array([len(batch.origin) + len(batch.exposure) for batch in self.batches])
        return (sizes / sizes.mean()).tolist()

    def shape(self) -> str:
        tensors = [
            *self.network.parameters(),
            *self.network.buffers(),
            *(tensor for batch in (*self.batches, *self.checks) for tensor in batch.tensors()),
        ]
        return repr([len(self.batches), self.descent, self.halved, [tensor.shape for tensor in tensors]])


def _teach(pupils: Sequence[Pupil], hide: float) -> list[State]:
    first, stack = pupils[0], Stack([pupil.network for pupil in pupils]) if len(pupils) > 1 else None

    def on(batches: Sequence[Batch]) -> Callable[[float], Tensor]:
        return stack.on(batches) if stack else partial(first.network, batches[0])

    lessons = [on(batches) for batches in zip(*(pupil.batches for pupil in pupils), strict=True)]
    checks = [on(batches) for batches in zip(*(pupil.checks for pupil in pupils), strict=True)]

    def validation_losses() -> list[float]:
        losses = [check(0).reshape(-1).tolist() for check in checks]
        return np.average(losses, axis=0, weights=[len(batch.rows) for batch in first.checks]).tolist()  # type: ignore[no-any-return]

    kept = descend(
        stack.members if stack else [first.network],
        lambda: torch.randperm(len(lessons)).tolist(),
        lambda number: lessons[number](hide).sum() * first.shares[number],
        validation_losses,
        first.descent,
        first.halved,
    )
    return list(map(stack.unpacked, kept)) if stack else kept


def teach(pupils: Sequence[Pupil], hide: float, seed: int) -> list[State]:
    """Each pupil's state. `seed` orders the batches and draws the dropout, alike whether or not they are stacked."""
    alike: dict[str, list[int]] = {}
    for number, pupil in enumerate(pupils):
        alike.setdefault(pupil.shape(), []).append(number)
    weights: dict[int, State] = {}
    for numbers in alike.values():
        with seeded(seed):
            weights |= zip(numbers, _teach([pupils[number] for number in numbers], hide), strict=True)
    return [pupil.facts | {"weights": weights[number]} for number, pupil in enumerate(pupils)]
