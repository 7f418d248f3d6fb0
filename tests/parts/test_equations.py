import numpy as np
import pytest
import torch
from scipy.linalg import expm

from dementia_kit.evaluation.survival import EDGES
from dementia_kit.models.recipe import Recipe
from dementia_kit.parts import Encoder, History, Imputed, Setup, hazards
from dementia_kit.parts.encoders.decay_gru import DecayGRU
from dementia_kit.parts.encoders.lstm import GatedLSTM
from dementia_kit.parts.imputers.decay import DecayImputer
from dementia_kit.parts.imputers.linear import LinearAttention
from dementia_kit.parts.imputers.quadratic import QuadraticAttention
from dementia_kit.testing import made_up_panel
from tests.oracles import stock_transformer

NAN = torch.nan
SETUP = Setup(3, 0, 8, torch.zeros(3, dtype=bool), (), torch.zeros(0), torch.zeros(0), 8)


def history(rows):
    values = torch.as_tensor(rows)[None]
    return History.of(
        values,
        torch.arange(len(rows)).float()[None],
        torch.zeros(1, len(rows), 0),
        torch.ones(1, len(rows), dtype=bool),
    )


def test_delay_remembers_the_gap_when_a_value_returns():
    known = history([[1.0, NAN], [NAN, 5], [NAN, 6], [2, NAN]])
    assert known.delay[0].T.tolist() == [[0, 1, 2, 3], [0, 1, 1, 1]]
    assert known.last[0].T.tolist() == [[1, 1, 1, 2], [0, 5, 6, 6]]
    assert known.first[0].T.tolist() == [[1, 1, 1, 1], [0, 5, 5, 5]]


def test_equal_weights_leave_a_visit_as_it_is_with_minus_one_for_a_gap():
    imputer, known = LinearAttention(SETUP, LinearAttention.Settings()), history([[2.0, NAN, -0.5]])
    torch.nn.init.zeros_(imputer.attend[2].weight)
    torch.nn.init.zeros_(imputer.attend[2].bias)
    assert imputer.reweighted(known.values, known.mask).flatten().tolist() == pytest.approx([2, -1, -0.5])


def test_dropping_missing_tokens_gives_what_a_stock_transformer_gives():
    imputer = QuadraticAttention(SETUP, QuadraticAttention.Settings()).eval()
    known = history([[1.0, 2, 3], [NAN, 0.5, NAN], [NAN] * 3, [-1, NAN, 2]])
    embedding = imputer(known).embedding
    torch.testing.assert_close(embedding, stock_transformer(imputer, known).embedding)
    assert not embedding[0, 2].any() and embedding[0, 1].any()


def test_the_decay_imputer_keeps_what_was_observed_and_never_estimates_a_cell_from_itself():
    imputer, state = DecayImputer(SETUP, DecayImputer.Settings()), torch.randn(1, 1, 8)
    known = history([[1.0, NAN, 3]])
    filled = imputer(known, state)
    imputer.loss(known, filled).backward()
    assert filled.values[0, 0, [0, 2]].tolist() == [1, 3] and filled.values[0, 0, 1] != 0
    assert not imputer.across.weight.grad.diagonal().any() and imputer.across.weight.grad.any()


def test_one_visit_closes_the_gate_and_the_ratio_is_guarded():
    encoder = GatedLSTM(Setup(**vars(SETUP) | {"embedded": True}), GatedLSTM.Settings(change="ratio"))
    known, embedding = history([[0.0, -1, 0.01], [0.5, -2, 9]]), torch.randn(1, 2, 8)
    states = encoder(known, Imputed(known.values, embedding))
    assert torch.equal(states[0, 0], embedding[0, 0]) and not torch.equal(states[0, 1], embedding[0, 1])
    assert encoder.change(known)[0, 1].tolist() == pytest.approx([5, 2, 10])


@pytest.mark.parametrize("encoder", ["lstm", "decay-gru", "gru"])
def test_one_pass_equals_a_pass_for_each_prefix_and_stepping_equals_the_slow_way(encoder, monkeypatch):
    model, panel = Recipe(model="network", imputer="decay", encoder=encoder).build(), made_up_panel()
    [batch], state = model.lessons(panel, 100, 0)
    network = model.module(state, panel.layout).eval()
    fast = network.states(batch)[0]
    torch.testing.assert_close(fast, network.pass_per_prefix(batch.history)[0])
    step, kind = network.encoder.step, type(network.encoder)
    monkeypatch.setattr(kind, "forward", lambda self, known, imputed: step(known, imputed, None)[0])
    monkeypatch.setattr(kind, "step", Encoder.step)
    torch.testing.assert_close(fast, network.states(batch)[0])


def test_the_decayed_gru_is_torchs_cell_on_a_faded_state():
    encoder, known = DecayGRU(SETUP, DecayGRU.Settings(layers=2)), history([[1.0, NAN, 3], [NAN, 2, 1], [0.5, 1, NAN]])
    inputs, trust = torch.cat([encoder.attended(known.values), known.context, known.mask], -1), encoder.trust(known)
    below = above = torch.zeros(1, 8)
    for visit in range(3):
        below = encoder.cells[0](inputs[:, visit], trust[:, visit] * below)
        above = encoder.cells[1](below, trust[:, visit] * above)
    torch.testing.assert_close(encoder(known, Imputed(known.values))[:, -1], above)


def test_risks_equal_those_of_the_markov_chain_with_the_same_hazards():
    rates = np.random.default_rng(0).uniform(0.01, 0.3, (3, len(EDGES) - 1))
    chain, spent = np.eye(3), np.diff(np.minimum(EDGES, 4.4))
    for (onset, death, _), years in zip(rates.T, spent, strict=True):
        chain = chain @ expm(np.array([[-onset - death, onset, death], [0, 0, 0], [0, 0, 0]]) * years)
    found = hazards.risks(torch.tensor(rates).float().log()[None], torch.tensor([4.4]))
    assert found[0].tolist() == pytest.approx([chain[0, 1], 1 - np.exp(-rates[2] @ spent)], abs=1e-5)
