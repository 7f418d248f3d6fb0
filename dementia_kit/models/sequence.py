"""An imputer, an encoder and heads as one torch module."""

from collections.abc import Mapping
from dataclasses import replace

import torch
from jaxtyping import Float
from torch import Tensor, nn

from dementia_kit.models.batches import Batch
from dementia_kit.parts import Asked, Encoder, Head, History, Imputed, Imputer, Lesson, masked_mean

HORIZON_COLUMNS = 2


class Sequential(nn.Module):
    def __init__(self, imputer: Imputer, encoder: Encoder, heads: Mapping[str, Head]) -> None:
        super().__init__()
        self.imputer, self.encoder, self.heads = imputer, encoder, nn.ModuleDict(heads)
        self.setup = encoder.setup
        self.changing = nn.Buffer(~self.setup.static, persistent=False)

    def _stepwise(self, history: History) -> tuple[Tensor, Imputed]:
        """The imputer reads the encoder's previous state, so the two take turns."""
        state, memory = history.values.new_zeros(len(history.values), 1, self.setup.width), None
        rows, losses = [], []
        for visit in history.in_turn():
            imputed = self.imputer(visit, state)
            state, memory = self.encoder.step(visit, imputed, memory)
            rows.append((state, imputed.values, *imputed.estimates))
            losses.append(torch.as_tensor(imputed.loss, device=state.device))
        states, values, *estimates = (torch.cat(pieces, 1) for pieces in zip(*rows, strict=True))
        loss = masked_mean(torch.stack(losses), history.mask.sum((0, 2)))
        return states, Imputed(values, loss=loss, estimates=tuple(estimates))

    def one_pass(self, history: History) -> tuple[Float[Tensor, "person visit width"], Imputed]:
        if self.imputer.recurrent:
            return self._stepwise(history)
        first_alone = self.encoder.baseline_only and self.imputer.embeds and not self.imputer.bidirectional
        imputed = self.imputer(history.visits(0, 1) if first_alone else history)
        return self.encoder(history, imputed), imputed

    def pass_per_prefix(self, history: History) -> tuple[Float[Tensor, "visit width"], Tensor | float]:
        prefixes = history.prefixes()
        states, imputed = self.one_pass(prefixes)
        return states[torch.arange(len(states)), prefixes.valid.sum(1) - 1], self.imputer.loss(prefixes, imputed)

    def states(self, batch: Batch) -> tuple[Float[Tensor, "visit width"], Tensor | float]:
        """The state at each real visit, in order of person and time; and the imputer's loss."""
        if self.imputer.bidirectional:
            return self.pass_per_prefix(batch.history)
        states, imputed = self.one_pass(batch.history)
        return states.flatten(0, 1).index_select(0, batch.real), self.imputer.loss(batch.history, imputed)

    def ask(self, batch: Batch, states: Tensor) -> tuple[Asked, Asked]:
        """Every visit of the batch, and its queries."""
        known = torch.cat([states.float(), batch.context], -1)
        visits = Asked(known, known[:, 0] * 0, batch.stage, batch.last)
        features, horizon = known.index_select(0, batch.origin), batch.horizon
        if self.setup.asked > known.shape[1]:
            features = torch.cat([features, torch.stack([horizon / 5 - 1, horizon.log1p() - 1.5], -1)], -1)
        return visits, Asked(features, horizon, batch.stage[batch.origin], batch.last[batch.origin])

    def forward(self, batch: Batch, hidden_share: float = 0) -> Tensor:
        """The loss. To train a roll-out, `hidden_share` of the people lose changing inputs after a random visit."""
        if hidden_share:
            history = batch.history
            chance, place = torch.rand(2, len(history.valid), 1, device=history.valid.device)
            later = (chance < hidden_share) & (history.number > place * (history.valid.sum(1, keepdim=True) - 1))
            batch = replace(batch, history=history.hiding(later[..., None] & self.changing))
        states, imputation = self.states(batch)
        visits, pairs = self.ask(batch, states)
        lesson = Lesson(pairs, batch.status, batch.values, visits, batch.exposure, batch.events)
        losses = [head.loss(lesson) for head in self.heads.values() if isinstance(head, Head)]
        return torch.stack(losses).sum() + imputation
