"""Training networks our way and the published way, on simulated UDS people with 90 variables."""

import time
from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch

import dementia_kit
from dementia_kit.models import Queries, devices
from dementia_kit.models.batches import batches_of, context_of
from dementia_kit.models.coding import Coding
from dementia_kit.models.compute import Compute
from dementia_kit.models.fitting import fit_many
from dementia_kit.models.pool import Pool
from dementia_kit.models.recipe import Recipe
from dementia_kit.studies.options import plan_study
from dementia_kit.studies.splitting import split_people
from tests.benchmarks.commands import uds
from tests.benchmarks.measuring import row, seconds
from tests.oracles import stock_transformer

PAPER = {"network.pairs": "next", "network.width": 128, "lstm.layers": 3}


@cache
def panels(folder):
    cohort = dementia_kit.build_cohort(uds(folder, 12_000))
    recipe = Recipe(variables=cohort.source.features["cognition"][:90])
    panel = Coding.fit(cohort, recipe).encode(cohort)
    held = np.arange(panel.people) % 6 == 0
    return panel.of_people(~held), panel.of_people(held)


def model_of(imputer, encoder="lstm", **settings):
    return Recipe(model="network", imputer=imputer, encoder=encoder, heads=("classifier",)).changed(settings).build()


def by_prefix(model, panel, most=None):
    """The published way: each example is a prefix of its own, in shuffled batches of 64 padded to their longest."""
    pairs = panel.pairs(adjacent=True)
    pairs, batches = pairs[np.random.default_rng(0).permutation(len(pairs))[:most]], []
    for start in range(0, len(pairs), 64):
        own = pairs[start : start + 64]
        prefixes = panel.up_to(own.origin)
        queries = Queries(prefixes.starts + prefixes.counts - 1, own.horizon)
        [batch] = batches_of(prefixes, queries, context_of(prefixes, model.settings.context), 64, "cpu")
        batches.append(replace(batch, status=torch.tensor(panel.status[own.target][batch.queries])))
    return batches


def stepper(network, rate=1e-3, halved=False):
    optimiser = torch.optim.AdamW(network.parameters(), rate, fused=True)

    def step(batches):
        for batch in batches:
            optimiser.zero_grad()
            with torch.autocast("cpu", torch.bfloat16, enabled=halved):
                loss = network.loss(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()

    return step


def targets_a_second(network, batches, repeats=2, **options):
    step = stepper(network, **options)
    return sum(len(batch.origin) for batch in batches) / seconds(partial(step, batches), repeats)


def causal(folder):
    model, (train, _) = model_of("linear", **PAPER), panels(folder)
    batches, state = model.lessons(train, 256, 0)
    network, history = model.module(state, train.layout), batches[-2].history
    with torch.no_grad():
        gap = (network.eval().states(history)[0] - network.pass_per_prefix(history)[0]).abs().max()
    ours, theirs = (targets_a_second(network.train(), own) for own in (batches, by_prefix(model, train)))
    row("Targets a second: one pass", "A pass for each prefix", "Ratio", "Largest difference")
    row(round(ours), round(theirs), ours / theirs, float(gap))


def training(folder):
    """Each way runs, with its own batch and step size, until it is within 0.5% of the published way's best loss."""
    model, (train, validation) = model_of("linear", **PAPER), panels(folder)
    (batches, state), checks = model.lessons(train, 256, 0), model.lessons(validation, 512, 0)[0]

    def curve(own, rate, seed, epochs):
        torch.manual_seed(seed)
        network = model.module(state, train.layout)
        step, spent = stepper(network, rate), 0
        for _ in range(epochs):
            for part in np.array_split(torch.randperm(len(own)).numpy(), 4):
                spent += seconds(partial(step, [own[number] for number in part]))
                with torch.no_grad():
                    losses = [float(network.eval().loss(batch)) for batch in checks]
                network.train()
                yield spent, np.average(losses, weights=[len(batch.origin) for batch in checks])

    prefixes = by_prefix(model, train)
    row("Seed", "Validation loss", "Published way, s", "Ours, s", "Ratio")
    for seed in range(2):
        theirs = list(curve(prefixes, 1e-3, seed, 3))
        goal = 1.005 * min(loss for _, loss in theirs)
        slow, fast = (
            next((spent for spent, loss in own if loss <= goal), np.inf)
            for own in (theirs, curve(batches, model.step_size(128), seed, 8))
        )
        row(seed, goal, slow, fast, slow / fast)


def quadratic(folder):
    sizes = {
        "network.pairs": "next",
        "network.width": 512,
        "quadratic.feed_forward": 2048,
        "lstm.hidden": 128,
        "lstm.layers": 3,
    }
    model, train = model_of("quadratic", **sizes), panels(folder)[0].sample(150)
    batches, state = model.lessons(train, 16, 0)
    network = model.module(state, train.layout)
    with torch.no_grad():
        imputer, history = network.eval().imputer, batches[0].history
        gap = (imputer(history).embedding - stock_transformer(imputer, history).embedding).abs().max()
    ours = targets_a_second(network.train(), batches, halved=devices.has_bfloat16("cpu"))
    network.imputer.forward = partial(stock_transformer, network.imputer)
    theirs = targets_a_second(network, by_prefix(model, train, 64))
    row("Targets a second: ours", "Stock, on every prefix", "Ratio", "Largest difference in float32")
    row(ours, theirs, ours / theirs, float(gap))


def folds(folder):
    """Jung's 25 fold-models, for 20 epochs each."""
    cohort = dementia_kit.build_cohort(dementia_kit.simulate("smc", folder / "smc.csv"))
    study = plan_study(cohort, {"preset": "jung2024", "settings": {"network.epochs": 20, "network.patience": 40}})
    picks = [partial(split_people(study.cohort, 5, seed).training, fold) for seed in range(5) for fold in range(5)]
    start = time.perf_counter()
    for pick in picks:
        people = pick(study.cohort)
        panel = Coding.fit(people, study.recipe).encode(people)
        held = np.arange(panel.people) % 6 == 0
        study.recipe.build().fit(panel.of_people(~held), panel.of_people(held), 0)
    theirs = time.perf_counter() - start
    ours = seconds(lambda: fit_many(study.cohort, [(study.recipe, pick) for pick in picks], Pool(Compute())), 2)
    row("One after another, s", "Ours, s", "Ratio")
    row(theirs, ours, theirs / ours)
