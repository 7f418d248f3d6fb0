"""A batch of people's visits, as every part sees it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cache

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor


@dataclass(frozen=True)
class History:
    """Values are z-scores, and 0 where unobserved. Padding follows a person's last visit."""

    values: Float[Tensor, "person visit variable"]
    mask: Float[Tensor, "person visit variable"]  # 1 where observed
    last: Float[Tensor, "person visit variable"]  # the latest observation so far
    first: Float[Tensor, "person visit variable"]  # the earliest observation so far
    delay: Float[Tensor, "person visit variable"]  # years since the observation before this visit
    years: Float[Tensor, "person visit"]
    number: Int[Tensor, "person visit"]  # 0 at the first visit
    context: Float[Tensor, "person visit context"]  # age, the gap since the last visit, and status
    valid: Bool[Tensor, "person visit"]  # false for padding

    @classmethod
    def of(
        cls,
        values: Float[Tensor, "person visit variable"],
        years: Float[Tensor, "person visit"],
        context: Float[Tensor, "person visit context"],
        valid: Bool[Tensor, "person visit"],
    ) -> History:
        """From values that are NaN where unobserved."""
        seen = ~values.isnan() & valid[..., None]
        values = torch.where(seen, values, 0)
        number = torch.arange(valid.shape[1], device=valid.device).expand_as(valid)
        latest = (seen * number[..., None]).cummax(1).values
        seen_at = years[..., None].expand_as(values).gather(1, latest)
        delay = (years[..., None] - torch.cat([seen_at[:, :1], seen_at[:, :-1]], 1)) * valid[..., None]
        first = values.gather(1, (number[..., None] * (seen & (seen.cumsum(1) == 1))).cumsum(1))
        return cls(
            values,
            seen.to(values.dtype),
            values.gather(1, latest),
            first,
            delay.to(values.dtype),
            years,
            number,
            context,
            valid,
        )

    def tensors(self) -> list[Tensor]:
        return [getattr(self, field.name) for field in fields(History)]

    def map(self, change: Callable[[Tensor], Tensor]) -> History:
        return History(*map(change, self.tensors()))

    def at_once(self, work: Callable[[History], Tensor]) -> Tensor:
        """`work(self)`, for causal work that needs no state. When visits come in turn, it is done once for them all."""
        return work(self)

    def in_turn(self) -> Iterator[History]:
        """One visit at a time."""
        pieces = cache(lambda work: work(self).split(1, 1))
        for place, tensors in enumerate(zip(*(tensor.split(1, 1) for tensor in self.tensors()), strict=True)):
            yield _Visit(*tensors, pieces=pieces, place=place)

    def visits(self, start: int, stop: int) -> History:
        return self.map(lambda tensor: tensor[:, start:stop])

    def hiding(self, cells: Bool[Tensor, "#person #visit #variable"]) -> History:
        """The history in which `cells` were never observed."""
        return History.of(
            self.values.masked_fill(cells | (self.mask == 0), torch.nan), self.years, self.context, self.valid
        )

    def prefixes(self) -> History:
        """One row for each real visit, with that person's visits up to it and nothing else."""
        person, visit = self.valid.nonzero(as_tuple=True)
        known = self.number[person] <= visit[:, None]
        return self.map(lambda tensor: tensor[person] * (known if tensor.ndim == 2 else known[..., None]))


@dataclass(frozen=True, kw_only=True)
class _Visit(History):
    pieces: Callable[[Callable[[History], Tensor]], Sequence[Tensor]]
    place: int

    def at_once(self, work: Callable[[History], Tensor]) -> Tensor:
        return self.pieces(work)[self.place]
