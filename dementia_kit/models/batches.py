"""A panel as padded batches of people with like numbers of visits."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor

from dementia_kit.arrays import Floats, Ints
from dementia_kit.models.follow_up import FollowUp
from dementia_kit.models.panel import Pairs, Panel, Queries, ranges
from dementia_kit.parts import History

_LIMIT = 10  # standard deviations


@dataclass(frozen=True)
class Batch:
    history: History
    rows: Ints  # each real visit's row in the panel
    queries: Ints  # each query's place among all queries
    real: Tensor  # each real visit's place among the padded ones
    context: Tensor  # this and the next two have one row a real visit
    stage: Tensor
    last: Tensor
    origin: Tensor  # among this batch's real visits
    horizon: Tensor
    status: Tensor  # the rest are outcomes, and empty when forecasting
    values: Tensor
    exposure: Tensor
    events: Tensor

    def tensors(self) -> list[Tensor]:
        return [*self.history.tensors(), *(value for value in vars(self).values() if isinstance(value, Tensor))]

    def holding(self, tensors: Sequence[Tensor]) -> Batch:
        """With other `tensors()`."""
        count = len(fields(History))
        return Batch(History(*tensors[:count]), self.rows, self.queries, *tensors[count:])

    def halved(self) -> Batch:
        """With the history's cells in bfloat16. Times stay exact."""
        return replace(self, history=self.history.map(lambda own: own.bfloat16() if own.ndim == 3 else own))


def context_of(panel: Panel, names: Collection[str]) -> Floats:
    """What is known at each visit besides the variables."""
    gaps = np.where(panel.number > 0, np.diff(panel.years, prepend=0), 0)
    columns = {
        "age": np.nan_to_num(panel.age)[:, None].clip(-_LIMIT, _LIMIT),
        "gap": np.log1p(np.column_stack([gaps, panel.years])),
        "status": panel.stages,
    }
    chosen = [column for name, column in columns.items() if name in names]
    return np.hstack([np.zeros((len(gaps), 0)), *chosen]).astype(np.float32)


def batches_of(
    panel: Panel,
    queries: Queries,
    context: Floats,
    size: int,
    device: str,
    follow_up: FollowUp | None = None,
    *,
    whole: bool = False,
) -> Iterator[Batch]:
    """Batches of `size` people, with their `whole` records or up to their last origin.

    Those with no query and no follow-up to learn from are left out.
    """
    owner = panel.person[queries.origin]
    asked = np.bincount(owner, minlength=panel.people)
    people = np.flatnonzero((asked > 0) | (follow_up is not None))
    people = people[np.random.default_rng(0).permutation(len(people))]
    lengths = panel.counts * (whole or follow_up is not None)
    np.maximum.at(lengths, owner, panel.number[queries.origin] + 1)
    people = people[np.argsort(lengths[people], kind="stable")]
    by_owner, first_query = np.argsort(owner, kind="stable"), asked.cumsum() - asked
    last, nothing = np.nan_to_num(panel.last_scores), np.zeros(0)

    def tensor(array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32 if array.dtype.kind == "f" else None, device=device)

    for group in np.array_split(people, -(-len(people) // size)) if len(people) else ():
        counts = lengths[group]
        valid = np.arange(counts.max()) < counts[:, None]
        grid = np.where(valid, panel.starts[group, None] + np.arange(counts.max()), 0)
        rows, chosen = grid[valid], by_owner[ranges(first_query[group], asked[group])]
        own = queries[chosen]
        padded = [panel.values[grid].clip(-_LIMIT, _LIMIT), panel.years[grid] * valid, context[grid] * valid[..., None]]
        yield Batch(
            History.of(tensor(padded[0]), tensor(padded[1]), tensor(padded[2]), tensor(valid)),
            rows,
            chosen,
            tensor(np.flatnonzero(valid)),
            tensor(context[rows]),
            tensor(panel.stage[rows].astype(np.int64)),
            tensor(last[rows]),
            tensor(np.repeat(counts.cumsum() - counts, asked[group]) + panel.number[own.origin]),
            tensor(own.horizon),
            tensor(panel.status[own.target].astype(np.int64) if isinstance(own, Pairs) else nothing),
            tensor(panel.scores[own.target] if isinstance(own, Pairs) else nothing),
            tensor(follow_up.exposure[rows] if follow_up else nothing),
            tensor(follow_up.events[rows] if follow_up else nothing),
        )
