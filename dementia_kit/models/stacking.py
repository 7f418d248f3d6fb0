"""Small networks of one shape, run as one. Each operation then serves them all, for little more than its overhead."""

from collections.abc import Callable, Sequence

import torch
from jaxtyping import Float
from torch import Tensor, nn

from dementia_kit.models.batches import Batch
from dementia_kit.models.interface import State
from dementia_kit.models.sequence import Sequential
from dementia_kit.models.training import weights_of


class _Vector(nn.Module):
    """A network's weights end to end, which an optimiser steps in one operation."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.vector = nn.Parameter(nn.utils.parameters_to_vector(network.parameters()).detach())


class Stack:
    """`members` are what `descend` trains. No member's loss depends on another's weights, buffers or batch."""

    def __init__(self, networks: Sequence[Sequential]) -> None:
        self.template, self.members = networks[0], [_Vector(network) for network in networks]
        self.shapes = {name: weight.shape for name, weight in self.template.named_parameters()}
        self.buffers = {
            name: torch.stack([network.get_buffer(name) for network in networks])
            for name, _ in self.template.named_buffers()
        }

    def _named(self, vector: Tensor) -> dict[str, Tensor]:
        pieces = vector.split([shape.numel() for shape in self.shapes.values()])
        return {name: piece.view(shape) for (name, shape), piece in zip(self.shapes.items(), pieces, strict=True)}

    def on(self, batches: Sequence[Batch]) -> Callable[[float], Float[Tensor, " member"]]:
        """From the share of records to hide, to each member's loss on its own batch."""
        columns = zip(*(batch.tensors() for batch in batches), strict=True)
        stacked = [torch.stack(column) for column in columns]

        def loss(vector: Tensor, buffers: dict[str, Tensor], tensors: list[Tensor], hide: float) -> Tensor:
            arguments = (batches[0].holding(tensors), hide)
            return torch.func.functional_call(  # type: ignore[no-any-return]
                self.template, self._named(vector) | buffers, arguments, tie_weights=False
            )

        def losses(hide: float) -> Tensor:
            self.template.train(self.members[0].training)
            vectors = torch.stack([member.vector for member in self.members])
            # Each member gets the random draws that it would get alone.
            return torch.vmap(loss, randomness="same")(vectors, self.buffers, stacked, hide=hide)

        return losses

    def unpacked(self, kept: State) -> State:
        """A member's weights, as the network names them."""
        named = self._named(torch.tensor(kept["vector"]))
        return weights_of(self.template) | {name: weight.numpy() for name, weight in named.items()}
