"""The settings of gradient descent. They need no torch, so a command can check them without importing it."""

from typing import Literal

from pydantic import Field

from dementia_kit.settings import Settings


class Descent(Settings):
    optimiser: Literal["adamw", "muon"] = "adamw"
    """`muon` steps each weight matrix along its orthogonalised gradient, and leaves the other weights to AdamW."""
    learning_rate: float = Field(0.005, gt=0)
    """The step size."""
    weight_decay: float = Field(0.01, ge=0)
    """Decoupled, as in AdamW."""
    average: bool = True
    """Whether to check and keep a running mean of the weights, in place of the latest."""
    epochs: int = Field(100, ge=1)
    """The most passes over the training people."""
    patience: int = Field(8, ge=1)
    """Stop after this many checks with no better loss on the validation people."""


class Small(Descent):
    seeds: int = Field(4, ge=1, le=64)
    """Networks whose forecasts are averaged."""
    width: int | None = Field(None, ge=1, le=4096)
    """Of the hidden layers. By default 32, or 64 from 2,000 training people."""
    learning_rate: float = Field(0.01, gt=0)
    """The step size."""
    patience: int = Field(4, ge=1)
    """Stop after this many checks with no better loss on the validation people."""
