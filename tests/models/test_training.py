import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from dementia_kit.models import Queries, pupils
from dementia_kit.models.contract import made_up_panel, regular_panel
from dementia_kit.models.descent import Descent
from dementia_kit.models.hazard_networks import _bend, _terms
from dementia_kit.models.optimiser import Optimiser, orthogonalised
from dementia_kit.models.recipe import Recipe


def network(imputer, encoder, **settings):
    settings = {f"network.{name}": value for name, value in settings.items()}
    return Recipe(model="network", imputer=imputer, encoder=encoder).changed(settings).build()


def forecasts(model, state):
    panel = regular_panel(10, 99)
    return np.hstack([*model.forecast(state, panel, Queries(panel.ends, np.ones(10))).given().values()])


def test_bending_recovers_hazards_that_level_off_and_differ_at_a_first_visit():
    rng = np.random.default_rng(0)
    logs, first = rng.uniform(-3, 0, 40_000), rng.random(40_000) < 0.5
    truth = np.where(first, -1 + 0.5 * (logs + 1), np.minimum(logs, -0.7 + 0.3 * (logs + 0.7)))
    middle, *weights = _bend(logs, first, np.ones(40_000), rng.poisson(np.exp(truth)) * 1.0)
    assert np.abs(logs + _terms(logs - middle, first) @ weights - truth).mean() < 0.03 < np.abs(logs - truth).mean() / 5


def test_the_optimiser_steps_as_torchs_adamw_and_checks_a_weighted_mean_of_its_steps():
    ours, rows = torch.nn.Linear(12, 10), torch.randn(5, 12)
    theirs, path = copy.deepcopy(ours), []
    optimiser, oracle = Optimiser(ours, Descent()), torch.optim.AdamW(theirs.parameters(), 0.005)
    for _ in range(3):
        oracle.zero_grad()
        (ours(rows).square().sum() + theirs(rows).square().sum()).backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        oracle.step()
        optimiser.step()
        path.append(theirs.weight.detach().clone())
    with optimiser.averaged():
        torch.testing.assert_close(ours.weight, (path[0] + 6 * path[1] + 21 * path[2]) / 28)
    torch.testing.assert_close(ours.weight, theirs.weight)


@pytest.mark.parametrize("shape", [(3, 10, 30), (1, 30, 10)])
def test_orthogonalising_keeps_the_singular_vectors_and_brings_the_values_near_one(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    values = left.mT @ orthogonalised(matrix) @ right.mT
    assert (values - torch.eye(10)).abs().max() < 0.35 and values.triu(1).abs().max() < 1e-4


@pytest.mark.parametrize("imputer", ["decay", "linear", "mean"])
def test_stacked_networks_learn_what_each_learns_alone(imputer, monkeypatch):
    model = network(imputer, "decay-gru", epochs=8, patience=2, learning_rate=0.01, batch=16, hide=0.3)
    splits = [
        (regular_panel(people, seed), regular_panel(12, seed + 10), seed)
        for seed, people in enumerate([30, 31, 40, 32])
    ]
    sizes, stack = [], pupils.Stack
    monkeypatch.setattr(pupils, "Stack", lambda networks: sizes.append(len(networks)) or stack(networks))
    together = model.fit_together(splits)
    assert sizes == [3]
    for split, state in zip(splits, together, strict=True):
        np.testing.assert_allclose(forecasts(model, state), forecasts(model, model.fit(*split)), atol=1e-3)


def test_a_stacked_network_learns_nothing_from_the_people_of_another():
    model, own = network("decay", "decay-gru", epochs=4, patience=1), (regular_panel(32, 0), regular_panel(12, 1), 0)
    other = regular_panel(32, 2)
    one, another = (
        model.fit_together([(panel, regular_panel(12, 3), 1), own])[1]
        for panel in (other, replace(other, values=-3 * other.values, status=other.status[::-1], died=~other.died))
    )
    np.testing.assert_array_equal(forecasts(model, one), forecasts(model, another))


@pytest.mark.parametrize("encoder", ["lstm", "decay-gru", "gru"])
@pytest.mark.parametrize("imputer", ["decay", "linear", "quadratic", "mean"])
def test_training_in_bfloat16_ends_near_training_in_float32(imputer, encoder):
    models = [
        network(imputer, encoder, epochs=1, width=16, hide=0.3, optimiser="muon", precision=one)
        for one in ("float32", "bfloat16")
    ]
    whole, halved = (forecasts(model, model.fit(made_up_panel(), made_up_panel(12, 1), 0)) for model in models)
    assert 0 < np.abs(whole - halved).mean() < 0.02
