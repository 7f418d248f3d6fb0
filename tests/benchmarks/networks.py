"""Training networks our way and the published way, on simulated UDS people with 90 variables."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch

import dementia_kit
from dementia_kit.models import Queries
from dementia_kit.models.batches import batches_of, context_of
from dementia_kit.models.coding import Coding
from dementia_kit.models.compute import Compute
from dementia_kit.models.devices import computing_on
from dementia_kit.models.fitting import fit_many
from dementia_kit.models.optimiser import Optimiser
from dementia_kit.models.pool import Pool
from dementia_kit.models.recipe import Recipe
from dementia_kit.models.training import take_step
from dementia_kit.studies.options import plan_study
from dementia_kit.studies.splitting import split_people
from tests.benchmarks.commands import uds
from tests.benchmarks.measuring import DEVICE, row, seconds
from tests.oracles import stock_transformer

PAPER = {"network.pairs": "next", "network.width": 128, "lstm.layers": 3}
JUNG = {"network.pairs": "next", "network.width": 128}
QUADRATIC = PAPER | {"network.width": 512, "quadratic.feed_forward": 2048, "lstm.hidden": 128}


@cache
def panels(folder):
    cohort = dementia_kit.build_cohort(uds(folder, 12_000))
    recipe = Recipe(variables=cohort.source.features["cognition"][:90])
    panel = Coding.fit(cohort, recipe).encode(cohort)
    held = np.arange(panel.people) % 6 == 0
    return panel.of_people(~held), panel.of_people(held)


def model_of(imputer, encoder="lstm", device=DEVICE, **settings):
    recipe = Recipe(model="network", imputer=imputer, encoder=encoder, heads=("classifier",))
    return recipe.changed(settings).build(device)


def by_prefix(model, panel, most=None):
    """The published way: each example is a prefix of its own, in shuffled batches of 64 padded to their longest."""
    pairs = panel.pairs(adjacent=True)
    pairs, batches = pairs[np.random.default_rng(0).permutation(len(pairs))[:most]], []
    for start in range(0, len(pairs), 64):
        own = pairs[start : start + 64]
        prefixes = panel.up_to(own.origin)
        queries = Queries(prefixes.ends, own.horizon)
        [batch] = batches_of(prefixes, queries, context_of(prefixes, model.settings.context), 64, DEVICE)
        batches.append(replace(batch, status=torch.tensor(panel.status[own.target][batch.queries]).to(DEVICE)))
    return batches


def published_way(network, batches):
    """A function that trains on the numbered batches with stock AdamW, and a context in which to check the network."""
    optimiser = torch.optim.AdamW(network.parameters(), 1e-3, fused=True)

    def train(numbers):
        network.train()
        for number in numbers:
            optimiser.zero_grad()
            network(batches[number]).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()

    return train, torch.no_grad


def our_way(pupil):
    """The same two, with the product's own step and its switches for a card."""
    optimiser, device = Optimiser(pupil.network, pupil.descent), pupil.batches[0].real.device.type

    def loss_of(number):
        return pupil.network(pupil.batches[number]) * pupil.shares[number]

    def train(numbers):
        with computing_on(device):
            for number in numbers:
                take_step([optimiser], partial(loss_of, number), device, pupil.halved)

    return train, optimiser.averaged


def targets_a_second(way, batches):
    return sum(len(batch.origin) for batch in batches) / seconds(partial(way[0], range(len(batches))), 2)


def causal(folder):
    """Only the pass differs: both sides train in float32 with stock AdamW."""
    model, (train, _) = model_of("linear", **PAPER), panels(folder)
    batches, state = model.lessons(train, 256, 0)
    network = model.module(state, train.layout)
    with torch.no_grad():
        gap = (network.eval().states(batches[-2])[0] - network.pass_per_prefix(batches[-2].history)[0]).abs().max()
    ours, theirs = (targets_a_second(published_way(network, own), own) for own in (batches, by_prefix(model, train)))
    row("Targets a second: one pass", "A pass for each prefix", "Ratio", "Largest difference")
    row(round(ours), round(theirs), ours / theirs, float(gap))


def _curve(network, way, count, checks, epochs):
    """Seconds of training and the validation loss, four times an epoch."""
    (train, checking), spent = way, 0
    for _ in range(epochs):
        for part in np.array_split(torch.randperm(count).numpy(), 4):
            spent += seconds(partial(train, part))
            with checking():
                losses = [float(network.eval()(batch)) for batch in checks]
            yield spent, np.average(losses, weights=[len(batch.origin) for batch in checks])


def training(folder):
    """The time to the published way's best loss in three epochs, and to within 0.5% of it."""
    model, (train, validation) = model_of("linear", **PAPER), panels(folder)
    prefixes = by_prefix(model, train)
    row("Seed", "Within", "Validation loss", "Published way, s", "Ours, s", "Ratio")
    for seed in range(5):
        torch.manual_seed(seed)
        pupil = model.pupil(train, validation, seed)
        network = model.pupil(train, validation, seed).network
        theirs = list(_curve(network, published_way(network, prefixes), len(prefixes), pupil.checks, 3))
        ours = list(_curve(pupil.network, our_way(pupil), len(pupil.batches), pupil.checks, 5))
        for within in (0, 0.005):
            goal = (1 + within) * min(loss for _, loss in theirs)
            slow, fast = (next((spent for spent, loss in own if loss <= goal), np.inf) for own in (theirs, ours))
            row(seed, within, goal, slow, fast, slow / fast)


def quadratic(folder):
    model, train = model_of("quadratic", **QUADRATIC), panels(folder)[0].sample(150)
    pupil = model.pupil(train, train, 0)
    network, prefixes = pupil.network, by_prefix(model, train, 64)
    with torch.no_grad():
        imputer, history = network.eval().imputer, prefixes[0].history
        gap = (imputer(history).embedding - stock_transformer(imputer, history).embedding).abs().max()
    network.train()
    ours = targets_a_second(our_way(pupil), pupil.batches)
    imputer.forward = partial(stock_transformer, imputer)
    theirs = targets_a_second(published_way(network, prefixes), prefixes)
    row("Targets a second: ours", "Stock, on every prefix", "Ratio", "Largest difference in float32")
    row(ours, theirs, ours / theirs, float(gap))


def folds(folder):
    """Jung's 25 fold-models, for the preset's 60 epochs each. Ours are also calibrated, and get their baselines."""
    cohort = dementia_kit.build_cohort(dementia_kit.simulate("smc", folder / "smc.csv"))
    study = plan_study(cohort, {"preset": "jung2024", "settings": {"network.patience": 120}})
    picks = [partial(split_people(study.cohort, 5, seed).training, fold) for seed in range(5) for fold in range(5)]

    def in_turn():
        for pick in picks:
            people = pick(study.cohort)
            panel = Coding.fit(people, study.recipe).encode(people)
            held = np.arange(panel.people) % 6 == 0
            study.recipe.build(DEVICE).fit(panel.of_people(~held), panel.of_people(held), 0)

    theirs = seconds(in_turn)
    ours = seconds(lambda: fit_many(study.cohort, [(study.recipe, pick) for pick in picks], Pool(Compute())), 2)
    row("One after another, s", "Ours, s", "Ratio")
    row(theirs, ours, theirs / ours)
