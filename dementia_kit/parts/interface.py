"""What an imputer, an encoder and a head each take and give."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn

from dementia_kit import settings
from dementia_kit.parts.history import History


@dataclass(frozen=True)
class Setup:
    """What parts are built from: sizes, and facts about the training people."""

    variables: int
    context: int
    width: int  # of embeddings and states
    static: Bool[Tensor, " variable"]
    groups: tuple[str, ...]  # the family of each forecast variable
    transitions: Float[Tensor, "origin_status status"]  # log shares; the last row is for an unknown status
    hazards: Float[Tensor, "cause piece"]  # log rates a year
    asked: int  # the width of `Asked.features`
    embedded: bool = False  # whether the imputer gives an embedding


@dataclass(frozen=True)
class Imputed:
    values: Float[Tensor, "person visit variable"]  # with gaps filled
    embedding: Float[Tensor, "person visit width"] | None = None
    loss: Tensor | float = 0.0  # added to the heads' losses
    estimates: tuple[Float[Tensor, "person visit variable"], ...] = ()  # of observed cells too, for `Imputer.loss`

    @property
    def row(self) -> Float[Tensor, "person visit row"]:
        """The values and any embedding, side by side. Its width is `Encoder.row`."""
        return self.values if self.embedding is None else torch.cat([self.values, self.embedding], -1)


@dataclass(frozen=True)
class Asked:
    """Queries, each with what was known at its origin."""

    features: Float[Tensor, "query asked"]  # the encoder's state, the context and the horizon
    horizon: Float[Tensor, " query"]  # years
    status: Int[Tensor, " query"]  # the last known, or -1
    last: Float[Tensor, "query target"]  # the last known value of each forecast variable


@dataclass(frozen=True)
class Lesson:
    """A batch to learn from: pairs of visits with what was found at the later one, and visits with their follow-up."""

    pairs: Asked
    status: Int[Tensor, " pair"]  # -1 where unknown
    values: Float[Tensor, "pair target"]  # NaN where unobserved
    visits: Asked
    exposure: Float[Tensor, "visit cause piece"]  # years at risk
    events: Float[Tensor, "visit cause piece"]


def masked_mean(errors: Tensor, mask: Tensor) -> Tensor:
    """The mean where `mask` is 1, and 0 where it never is."""
    return (errors * mask).sum() / mask.sum().clamp(min=1)


class Part(nn.Module):
    """A part is built as `Part(setup, settings)`, where `settings` is an instance of its `Settings`."""

    class Settings(settings.Settings):
        pass

    halves: ClassVar[bool] = False
    """True if it can train on a history in bfloat16, under autocast."""
    stacks: ClassVar[bool] = False
    """True if it runs under `torch.vmap`, and holds any of the setup's tensors that it reads as buffers."""

    def __init__(self, setup: Setup, settings: Any) -> None:
        super().__init__()
        self.setup, self.settings = setup, settings


class Imputer(Part):
    """Makes something whole of visits with gaps. Its output at a visit depends on no later visit."""

    embeds: ClassVar[bool] = False
    """True if it gives an embedding of each visit, and reconstructs no values."""
    recurrent: ClassVar[bool] = False
    """True if it is called on one visit at a time, with the encoder's previous state."""
    bidirectional: ClassVar[bool] = False
    """True if it reads a record both ways. It is then given each prefix alone: cut first, impute second."""

    def forward(self, history: History, state: Float[Tensor, "person 1 width"] | None = None) -> Imputed:
        raise NotImplementedError

    def loss(self, history: History, imputed: Imputed) -> Tensor | float:
        """Given all visits at once, even to a recurrent imputer."""
        return imputed.loss


class Encoder(Part):
    """Gives the state at every visit, from that visit and earlier ones."""

    baseline_only = False
    """True if it reads the imputer's output at the first visit alone."""

    def __init__(self, setup: Setup, settings: Any) -> None:
        super().__init__(setup, settings)
        self.row = setup.variables + setup.width * setup.embedded

    def forward(self, history: History, imputed: Imputed) -> Float[Tensor, "person visit width"]:
        raise NotImplementedError

    def step(self, visit: History, imputed: Imputed, memory: Any) -> tuple[Float[Tensor, "person 1 width"], Any]:
        """The state after one more visit, for recurrent imputers. `memory` starts as None.

        This runs `forward` on all visits so far. A recurrent encoder can do better.
        """
        steps = [*(memory or ()), (visit, imputed.row)]
        tensors = zip(*(visit.tensors() for visit, _ in steps), strict=True)
        rows, count = torch.cat([row for _, row in steps], 1), self.setup.variables
        so_far = Imputed(rows[..., :count], rows[..., count:] if self.setup.embedded else None)
        return self(History(*(torch.cat(pieces, 1) for pieces in tensors)), so_far)[:, -1:], steps


class Head(Part):
    """Turns a state and a horizon into one kind of forecast."""

    gives: ClassVar[Literal["status", "values", "risk"]]
    """`status`: logits for each level. `values`: a z-score for each forecast variable. `risk`: of onset and death."""

    def forward(self, asked: Asked) -> Float[Tensor, "query output"]:
        raise NotImplementedError

    def loss(self, lesson: Lesson) -> Tensor:
        raise NotImplementedError


def read_out(features: int, width: int, outputs: int, dropout: float) -> nn.Sequential:
    """One hidden layer, or none where `width` is 0. It starts near zero, so a head starts at its naive forecast."""
    last = nn.Linear(width or features, outputs)
    with torch.no_grad():
        last.weight *= 0.1
        last.bias.zero_()
    return nn.Sequential(nn.Dropout(dropout), *([nn.Linear(features, width), nn.ReLU()] if width else []), last)
