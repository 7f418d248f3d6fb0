"""Beside PyPOTS, which runs in an environment of its own."""

import subprocess
from functools import partial
from pathlib import Path

import numpy as np

import dementia_kit
from dementia_kit.models import Layout, Panel
from tests import truths
from tests.benchmarks.measuring import SHARED, row, seconds
from tests.benchmarks.networks import model_of, our_way

PYTHON = Path(__file__).parents[2] / "build" / "peers" / "bin" / "python"


def ask_peer(folder, task, **arrays):
    np.savez(folder / "in.npz", **arrays)
    done = subprocess.run(
        [PYTHON, Path(__file__).with_name("peer_side.py"), task], cwd=folder, capture_output=True, text=True
    )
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


def _imputer_epoch(name, panel, settings):
    """Seconds to train the imputer alone on whole records, in batches of 64."""
    pupil = model_of(name, "gru", **settings, **{"network.batch": 64}).pupil(panel, panel, 0)
    pupil.network.forward = lambda batch: pupil.network.imputer(batch.history).loss
    return seconds(partial(our_way(pupil)[0], range(len(pupil.batches))), 9)


def pypots(folder):
    (long, long_panel), (short, short_panel) = _regular(2048, 18, 90), _regular(657, 4, 21)
    theirs = ask_peer(folder, "speed", long=long, short=short)
    row("Work", "Ours", "PyPOTS", "Ratio")
    for size in (64, 256):
        model = model_of("decay", "decay-gru", **{"network.width": 128, "network.pairs": "next", "network.batch": size})
        pupil = model.pupil(long_panel, long_panel, 0)
        ours = 2048 / seconds(partial(our_way(pupil)[0], range(len(pupil.batches))), 6)
        peer = 2048 / min(theirs[f"GRU-D {size}"], theirs[f"BRITS {size}"])
        row(f"decay + decay-gru, people a second, batches of {size}", round(ours), round(peer), ours / peer)
    for name, settings in {
        "m-rnn": {"m-rnn.hidden": 32},
        "saits": {"saits.width": 64, "saits.inner": 64, "saits.layers": 2},
    }.items():
        ours = _imputer_epoch(name, short_panel, settings)
        row(f"{name}, seconds an epoch", ours, float(theirs[name]), float(theirs[name]) / ours)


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
