"""An imputer, an encoder and heads as one torch module."""

from collections.abc import Mapping
from dataclasses import replace

import torch
from jaxtyping import Float
from torch import Tensor, nn

from dementia_kit.models.batches import Batch
from dementia_kit.parts import Asked, Encoder, Head, History, Imputed, Imputer, Lesson

HORIZON_COLUMNS = 2


class Sequential(nn.Module):
    def __init__(self, imputer: Imputer, encoder: Encoder, heads: Mapping[str, Head]) -> None:
        super().__init__()
        self.imputer, self.encoder, self.heads = imputer, encoder, nn.ModuleDict(heads)
        self.setup = encoder.setup

    def _stepwise(self, history: History) -> tuple[Tensor, Imputed]:
        """The imputer reads the encoder's previous state, so the two take turns."""
        state, memory = history.values.new_zeros(len(history.values), 1, self.setup.width), None
        states, rows, losses = [], [], []
        for tensors in zip(*(tensor.split(1, 1) for tensor in vars(history).values()), strict=True):
            visit = History(*tensors)
            imputed = self.imputer(visit, state)
            state, memory = self.encoder.step(visit, imputed, memory)
            states.append(state)
            rows.append(imputed.values)
            losses.append(torch.as_tensor(imputed.loss, device=state.device))
        cells = history.mask.sum((0, 2))
        loss = (torch.stack(losses) * cells).sum() / cells.sum().clamp(min=1)
        return torch.cat(states, 1), Imputed(torch.cat(rows, 1), loss=loss)

    def one_pass(self, history: History) -> tuple[Float[Tensor, "person visit width"], Imputed]:
        if self.imputer.recurrent:
            return self._stepwise(history)
        first_alone = self.encoder.baseline_only and self.imputer.embeds and not self.imputer.bidirectional
        imputed = self.imputer(history.visits(0, 1) if first_alone else history)
        return self.encoder(history, imputed), imputed

    def pass_per_prefix(self, history: History) -> tuple[Float[Tensor, "visit width"], Imputed]:
        prefixes = history.prefixes()
        states, imputed = self.one_pass(prefixes)
        return states[torch.arange(len(states)), prefixes.valid.sum(1) - 1], imputed

    def states(self, history: History) -> tuple[Float[Tensor, "visit width"], Imputed]:
        """The state at each real visit, in order of person and time."""
        if self.imputer.bidirectional:
            return self.pass_per_prefix(history)
        states, imputed = self.one_pass(history)
        return states[history.valid], imputed

    def ask(self, batch: Batch, states: Tensor) -> tuple[Asked, Asked]:
        """Every visit of the batch, and its queries."""
        known = torch.cat([states.float(), batch.context], -1)
        visits = Asked(known, known[:, 0] * 0, batch.stage, batch.last)
        features, horizon = known.index_select(0, batch.origin), batch.horizon
        if self.setup.asked > known.shape[1]:
            features = torch.cat([features, torch.stack([horizon / 5 - 1, horizon.log1p() - 1.5], -1)], -1)
        return visits, Asked(features, horizon, batch.stage[batch.origin], batch.last[batch.origin])

    def loss(self, batch: Batch, hidden_share: float = 0) -> Tensor:
        """`hidden_share` of the people lose their changing inputs after a random visit, which trains a roll-out."""
        if hidden_share:
            history = batch.history
            chance, place = torch.rand(2, len(history.valid), 1, device=history.valid.device)
            later = (chance < hidden_share) & (history.number > place * (history.valid.sum(1, keepdim=True) - 1))
            batch = replace(batch, history=history.hiding(later[..., None] & ~self.setup.static))
        states, imputed = self.states(batch.history)
        visits, pairs = self.ask(batch, states)
        lesson = Lesson(pairs, batch.status, batch.values, visits, batch.exposure, batch.events)
        losses = [head.loss(lesson) for head in self.heads.values() if isinstance(head, Head)]
        return torch.stack(losses).sum() + imputed.loss
