"""Runs in the peers' environment: reads in.npz, and writes out.npz."""

import sys
import time

import numpy as np
import torch


def an_epoch(make, data):
    """Seconds an epoch, without what a fit spends only once."""
    times = []
    for epochs in (1, 1, 4, 4):
        model, start = make(epochs=epochs, verbose=False), time.perf_counter()
        model.fit(data)
        times.append(time.perf_counter() - start)
    return (min(times[2:]) - min(times[:2])) / 3


def speed(long, short):
    from functools import partial

    from pypots.classification import BRITS, GRUD
    from pypots.imputation import MRNN, SAITS

    labelled, times = {"X": long, "y": np.arange(len(long)) % 3}, {}
    for size in (64, 256):
        times[f"classifier {size}"] = min(
            an_epoch(partial(kind, *long.shape[1:], 3, 128, batch_size=size), labelled) for kind in (GRUD, BRITS)
        )
    times["m-rnn"] = an_epoch(partial(MRNN, *short.shape[1:], 32, batch_size=64), {"X": short})
    times["saits"] = an_epoch(partial(SAITS, *short.shape[1:], 2, 64, 4, 16, 16, 64, batch_size=64), {"X": short})
    return times


def impute(train, gaps):
    from pypots.imputation import MRNN, SAITS

    models = {
        "M-RNN": MRNN(*train.shape[1:], 32, verbose=False),
        "SAITS": SAITS(*train.shape[1:], 1, 32, 4, 8, 8, 32, verbose=False),
    }
    for model in models.values():
        model.fit({"X": train})
    return {name: model.impute({"X": gaps}) for name, model in models.items()}


def leaspy(train, history, queries):
    """Rows are a person, a time and scores that rise from 0 to 1. Each query is a person and a time."""
    import pandas as pd
    from leaspy.io.data import Data
    from leaspy.models import LogisticModel

    def data(rows):
        table = (
            pd.DataFrame(rows[:, 2:]).add_prefix("score").assign(ID=rows[:, 0].astype(int).astype(str), TIME=rows[:, 1])
        )
        return Data.from_dataframe(table.set_index(["ID", "TIME"]).dropna(how="all"))

    count = train.shape[1] - 2
    model = LogisticModel("peer", source_dimension=count - 1, dimension=count, obs_models="gaussian-diagonal")
    model.fit(data(train), "mcmc_saem", n_iter=1000, seed=0, progress_bar=False)
    people = model.personalize(data(history), "mean_posterior", n_iter=300, seed=0, progress_bar=False)
    ids, forecasts = (
        queries[:, 0].astype(int).astype(str),
        np.tile(np.nanmedian(train[:, 2:], axis=0), (len(queries), 1)),
    )
    asked = {person: queries[ids == person, 1].tolist() for person, _ in people.items()}
    for person, values in model.estimate(asked, people).items():
        forecasts[ids == person] = values
    return {"forecasts": forecasts}


if __name__ == "__main__":
    torch.manual_seed(0)
    np.savez("out.npz", **globals()[sys.argv[1]](**np.load("in.npz")))
