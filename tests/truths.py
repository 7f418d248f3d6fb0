"""Scoring against truths that a run cannot see: hidden cells, and the simulator's future."""

import numpy as np
import polars as pl

import dementia_kit

HIDDEN = ["MMSE", "BVRT", "IST", "HIER", "CESD"]


def paquid_with_hidden_cells(data):
    """Training people, other people with a fifth of their cells hidden, and those people whole."""
    cohort, rng = dementia_kit.build_cohort(data / "paquid.csv"), np.random.default_rng(0)
    held = rng.random(cohort.people.height) < 0.3
    whole = cohort.of_people(held)
    gaps = whole.visits.with_columns(
        pl.when(pl.Series(rng.random(whole.visits.height) > 0.2)).then(name).alias(name) for name in HIDDEN
    )
    return cohort.of_people(~held), whole.with_visits(gaps), whole


def hidden_error(filled, train, gaps, whole):
    """The mean absolute error on hidden cells, in training SDs."""
    misses = (filled - whole.visits[HIDDEN].to_numpy()) / train.visits[HIDDEN].std().to_numpy()
    return float(np.nanmean(np.abs(misses[np.isnan(gaps.visits[HIDDEN].to_numpy())])))


def hidden_cell_errors(data, **options):
    train, gaps, whole = paquid_with_hidden_cells(data)
    fills = {
        "model": dementia_kit.impute(dementia_kit.fit(train, **options), gaps),
        "mean": gaps.visits.select(pl.col(name).fill_null(train.visits[name].mean()) for name in HIDDEN),
        "last value": gaps.visits.select(
            pl.col(name).forward_fill().over("person").fill_null(train.visits[name].mean()) for name in HIDDEN
        ),
    }
    return {name: hidden_error(filled[HIDDEN].to_numpy(), train, gaps, whole) for name, filled in fills.items()}


def simulated_uds(folder, people, seed):
    """The cohort, and every scheduled visit of its people, attended or not."""
    truth = folder / f"truth-{people}-{seed}.parquet"
    raw = dementia_kit.simulate("uds", folder / f"uds-{people}-{seed}.csv", people=people, seed=seed, truth=truth)
    return dementia_kit.build_cohort(raw), pl.read_parquet(truth)


def fifths_of_onset(model, cohort, truth, years=5):
    """From first visits before dementia: the mean risk in each fifth, and how many truly had an onset."""
    first = cohort.visits.filter(pl.col("years") == 0, ~pl.col("status").is_in(cohort.onset))
    onset = truth.group_by("person").agg(truth=((pl.col("stage") == 2) & (pl.col("years") <= years)).any())
    risks = (
        dementia_kit.predict(model, cohort.with_visits(first), horizon=years)
        .join(onset, on="person")
        .sort("risk_onset")
    )
    return risks.group_by(fifth=pl.int_range(pl.len()) * 5 // pl.len(), maintain_order=True).agg(
        pl.col("truth").mean(), risk=pl.col("risk_onset").mean()
    )


def onset_by_fifth(folder, people, **options):
    cohort, truth = simulated_uds(folder, people, 0)
    return fifths_of_onset(dementia_kit.fit(cohort, **options), cohort, truth)
