"""Beside PyPOTS, which runs in an environment of its own."""

import subprocess
from functools import partial
from pathlib import Path

import numpy as np

import dementia_kit
from dementia_kit.models import Layout, Panel
from tests import truths
from tests.benchmarks.measuring import SHARED, row, seconds
from tests.benchmarks.networks import JUNG, model_of, our_way

# Each peer gets the newest Python on which it installs.
PYPOTS = ("--python", "3.14", "--with", "pypots==1.5")
LEASPY = ("--python", "3.13", "--with", "leaspy==2.1.0")


def ask_peer(folder, task, **arrays):
    np.savez(folder / "in.npz", **arrays)
    peer, script = LEASPY if task == "leaspy" else PYPOTS, Path(__file__).with_name("peer_side.py")
    words = ["uv", "run", "--isolated", "--no-project", *peer, script, task]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr[-3000:])
    return dict(np.load(folder / "out.npz"))


def _regular(people, visits, count):
    """Random records of one length with 45% missing, as an array and as a panel."""
    rng = np.random.default_rng(0)
    values = np.where(
        rng.random((people, visits, count)) < 0.45, np.nan, rng.normal(size=(people, visits, count))
    ).astype(np.float32)
    layout = Layout(
        tuple(map(str, range(count))), np.zeros(count, bool), np.zeros(0, int), (), 3, np.zeros(3, bool), False, 1.0
    )
    years, rows = np.tile(np.arange(visits) * 1.0, people), people * visits
    panel = Panel(
        layout,
        np.repeat(np.arange(people), visits),
        years,
        0 * years,
        rng.integers(3, size=rows),
        values.reshape(rows, -1),
        np.zeros(people, bool),
        np.zeros(people),
    )
    return values, panel


def _an_epoch(model, panel, imputer_alone=False):
    """A function that trains the model on every batch once."""
    pupil = model.pupil(panel, panel, 0)
    if imputer_alone:
        pupil.network.forward = lambda batch: pupil.network.imputer(batch.history).loss
    return partial(our_way(pupil)[0], range(len(pupil.batches)))


def pypots(folder):
    """Seconds an epoch. The two sides take three turns each, and the median counts, since machines drift."""
    (long, long_panel), (short, short_panel) = _regular(2048, 18, 90), _regular(657, 4, 21)
    imputers = {"m-rnn": {"m-rnn.hidden": 32}, "saits": {"saits.width": 64, "saits.inner": 64, "saits.layers": 2}}
    epochs = {
        f"classifier {size}": _an_epoch(model_of("decay", "decay-gru", **JUNG, **{"network.batch": size}), long_panel)
        for size in (64, 256)
    } | {
        name: _an_epoch(model_of(name, "gru", **settings, **{"network.batch": 64}), short_panel, imputer_alone=True)
        for name, settings in imputers.items()
    }
    turns = [
        (
            {name: seconds(epoch, 3) for name, epoch in epochs.items()},
            ask_peer(folder, "speed", long=long, short=short),
        )
        for _ in range(3)
    ]
    row("Seconds an epoch", "Ours", "PyPOTS", "Ratio")
    for name in epochs:
        ours, theirs = np.median([[side[name] for side in turn] for turn in turns], axis=0)
        row(name, ours, theirs, theirs / ours)


def imputation(folder):
    """Errors on the same hidden cells of PAQUID. PyPOTS gets the same variables, with age and status beside them."""
    train, gaps, whole = truths.paquid_with_hidden_cells(SHARED / "data")
    model = dementia_kit.fit(train, model="carry-forward")

    def padded(cohort):
        panel = model.coding.encode(cohort)
        values = np.full((panel.people, 9, len(panel.layout.variables) + 2), np.nan, np.float32)
        values[panel.person, panel.number] = np.column_stack([panel.values, panel.age, panel.status])
        return values, panel

    values, panel = padded(gaps)
    row("Imputer", "MAE in SDs")
    for name, filled in ask_peer(folder, "impute", train=padded(train)[0], gaps=values).items():
        columns = zip(model.coding.numbers[: len(truths.HIDDEN)], filled[panel.person, panel.number].T, strict=False)
        row(
            f"PyPOTS {name}",
            truths.hidden_error(np.column_stack([number.decode(own) for number, own in columns]), train, gaps, whole),
        )
    for name, encoder in (("m-rnn", "gru"), ("saits", "gru"), ("decay", "decay-gru")):
        errors = truths.hidden_cell_errors(SHARED / "data", imputer=name, encoder=encoder)
        row(name, errors.pop("model"))
    for name, error in errors.items():
        row(name, error)
