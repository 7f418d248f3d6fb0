"""Accuracy on the open cohorts, with the referee's folds, peers and scores; and against the simulator's truth."""

import importlib
import logging
import sys
import tomllib
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm
from joblib import Parallel, delayed
from statsmodels.duration.survfunc import SurvfuncRight

import dementia_kit
from dementia_kit.evaluation.scoring import BANDS, band_of
from dementia_kit.simulation import disease
from dementia_kit.sources.description import Source
from tests import truths
from tests.benchmarks.measuring import SHARED, row
from tests.benchmarks.peers import ask_peer

COHORTS = ("paquid", "oasis2", "pbcseq")


def _referee():
    logging.getLogger("dementia_kit").setLevel(logging.ERROR)
    sys.path.append(str(SHARED / "referee"))
    return importlib.import_module("referee")


def _ours(options, kept, cohort, train, history, queries):
    source = Source.model_validate(tomllib.loads(_referee().source_toml(cohort)))
    model = dementia_kit.fit(dementia_kit.build_cohort(train, source=source), workers=1, **options)
    kept.append(dementia_kit.predict(model, history, at=queries).to_pandas())
    return kept[-1]


def _leaspy(folder, cohort, train, history, queries):
    """Its logistic model wants scores that rise from 0 to 1, so each is scaled by its training range and turned."""
    names = list(cohort.forecast)
    low, span = train[names].min(), train[names].max() - train[names].min()
    within = train[[*names, "years"]] - train.groupby("person")[[*names, "years"]].transform("mean")
    falls = (within[names].corrwith(within.years) < 0).to_numpy()
    ids = pd.Index(pd.concat([train.person, history.person]).unique())
    entry = pd.concat([train, history]).groupby("person").age.first()

    def rows(table):
        scores = ((table[names] - low) / span).clip(0, 1).to_numpy()
        return np.column_stack(
            [ids.get_indexer(table.person), table.person.map(entry) + table.years, np.where(falls, 1 - scores, scores)]
        )

    then = queries.person.map(entry + history.groupby("person").years.last()) + queries.years_ahead
    folder.mkdir(exist_ok=True)
    asked = np.column_stack([ids.get_indexer(queries.person), then])
    scores = ask_peer(folder, "leaspy", train=rows(train), history=rows(history), queries=asked)["forecasts"]
    return pd.DataFrame(np.where(falls, 1 - scores, scores) * span.to_numpy() + low.to_numpy(), columns=names)


def _contest(name, seed, models, folder=None):
    referee, kept = _referee(), []
    cohort = referee.COHORTS[name]()
    entrants = dict(referee.PEERS) if folder else {"carry-forward": referee.PEERS["carry-forward"]}
    entrants |= {"Leaspy, seed 0": partial(_leaspy, folder / name)} if folder and seed == 0 else {}  # it is slow
    entrants |= {label: partial(_ours, options, [] if options else kept) for label, options in models.items()}
    scores = referee.contest(cohort, entrants, seed).rename_axis("model").reset_index().assign(cohort=name)
    if not kept:
        return scores, None
    found, forecast = (
        pd.concat([own for *_, own in referee.folds(cohort, seed)], ignore_index=True),
        pd.concat(kept, ignore_index=True),
    )
    inside = {
        one: found[one].between(forecast[f"{one}_lo"], forecast[f"{one}_hi"]).where(found[one].notna()).astype(float)
        for one in cohort.forecast
    }
    groups = {"band": np.array(BANDS)[band_of(found.years_ahead.to_numpy())], "before": found.before}
    targets = pd.DataFrame(inside | groups).melt(list(groups)).dropna().assign(cohort=name)
    return scores, pd.concat([targets.assign(group=targets[by]) for by in groups])


def table(folder):
    models = {
        "linear + lstm": {"imputer": "linear"},
        "decay + decay-gru": {"imputer": "decay", "encoder": "decay-gru"},
        "blend": {},
    }
    results = Parallel(-1)(delayed(_contest)(name, seed, models, folder) for name in COHORTS for seed in range(3))
    scores = pd.concat([own for own, _ in results]).groupby(["cohort", "model"], sort=False).mean()
    print(scores.round(4).to_string())
    for own, _ in results[::3]:
        row(own.cohort[0], "blend, seed 0: MAE in SDs", own.set_index("model").mae_sd["blend"])
    scores = scores.drop("Leaspy, seed 0", level=1)
    ours, peers = scores.xs("blend", level=1), scores.drop(list(models), level=1).groupby("cohort", sort=False).min()
    for label, other in {
        "the best peer": peers,
        **{name: scores.xs(name, level=1) for name in list(models)[:2]},
    }.items():
        change = 100 * (ours / other - 1)[["brier", "mae_sd"]]
        print(
            f"\nblend against {label}, %\n{pd.concat([change, change.mean().to_frame('mean').T]).round(1).to_string()}"
        )
    covered = pd.concat([own for _, own in results]).groupby(["cohort", "group"]).value.agg(["mean", "size"])
    print(f"\nCoverage where a seed has 200 targets\n{covered[covered['size'] >= 600]['mean'].round(3).to_string()}")


def pairs(folder):
    """The published imputers and encoders, against carry-forward, in percent."""
    models = {
        f"{one} + {other}": {"imputer": one, "encoder": other}
        for one in ("quadratic", "linear", "decay")
        for other in ("lstm", "decay-gru")
    }
    results = Parallel(-1)(
        delayed(_contest)(name, 0, {label: options}) for name in COHORTS for label, options in models.items()
    )
    for scores, _ in results:
        row(
            scores.cohort[1],
            scores.model[1],
            *(f"{name} {100 * (scores[name][1] / scores[name][0] - 1):+.1f}" for name in ("brier", "mae_sd")),
        )


def _best_chance_of_dementia(truth, pairs):
    """From each origin's true severity, pace and age, by running the simulator on: the chance of dementia if alive."""
    rng, draws = np.random.default_rng(0), 200
    known = pairs.join(
        truth.rename({"years": "origin_years"}), on=["person", "origin_years"], how="left", maintain_order="left"
    )
    severity, pace, age, years = (
        np.repeat(known[name].to_numpy(), draws) for name in ("severity", "pace", "age", "years_ahead")
    )
    steps, alive = np.maximum(np.round(years / 1.12), 1), np.ones(len(years), bool)
    for step in range(int(steps.max())):
        gap = years / steps * (step < steps)
        alive &= disease.years_to_death(rng, severity, age + step * years / steps) >= gap
        severity = disease.advance(rng, severity, pace, gap)
    demented, alive = (disease.diagnose(rng, severity) == 2).reshape(-1, draws), alive.reshape(-1, draws)
    return (demented & alive).sum(axis=1) / alive.sum(axis=1).clip(1)


def truth(folder):
    """The default model on simulated UDS people whom it was not fitted on, and on pbcseq's real deaths."""
    many = truths.simulated_uds(folder, 80_000, 2)  # so that a fifth's true share has a standard error under 0.005
    for seed in (7, 6, 0):
        model = dementia_kit.fit(truths.simulated_uds(folder, 45_000, seed)[0])
        for years in (3, 5, 10):
            fifths = truths.fifths_of_onset(model, *many, years).rows()
            cells = (f"{risk:.4f} / {share:.4f}" for _, share, risk in fifths)
            row(f"Cohort {seed}, onset by year {years}, risk / truth", *cells)
    cohort, known = truths.simulated_uds(folder, 20_000, 1)
    pairs = dementia_kit.validate(model, cohort).own.filter("at_risk")
    for level in cohort.levels:
        chance = pairs[f"p_{level}"].to_numpy().clip(1e-6, 1 - 1e-6)
        fit = sm.Logit((pairs["status"] == level).to_numpy(), sm.add_constant(np.log(chance / (1 - chance)))).fit(
            disp=0
        )
        row(f"Calibration slope, {level}", float(fit.params[1]))
    pairs = pairs.sample(20_000, seed=0).with_columns(pl.col("origin_years").round(6))
    happened = pairs["status"].is_in(cohort.onset).to_numpy()
    best = _best_chance_of_dementia(
        known.with_columns(pl.col("years").round(6)), pairs.select("person", "origin_years", "years_ahead")
    )
    for name, chance in {
        "ours": (pairs["p_AD"] + pairs["p_other_dementia"]).to_numpy(),
        "knowing the latent state": best,
    }.items():
        row(f"Squared error of the chance of dementia, {name}", float(((chance - happened) ** 2).mean()))
    raw = SHARED / "data" / "pbcseq.csv"
    described = tomllib.loads(dementia_kit.inspect(raw).draft)
    described["follow_up"] = {"died": {"sql": "status = 2"}, "end": {"column": "futime", "unit": "days"}}
    risks = dementia_kit.run(
        dementia_kit.build_cohort(raw, source=Source.model_validate(described)),
        features="bili,albumin,protime,edema,ascites",
    ).tables["risks"]
    for (years,), own in risks.filter(target="risk_death").group_by("years_ahead", maintain_order=True):
        curve = SurvfuncRight(own["time"].to_numpy(), own["event"].to_numpy())
        last = np.flatnonzero(curve.surv_times <= years)[-1]
        row(
            f"Death by year {years:g}: held-out risk, Kaplan-Meier, its SE",
            own["risk"].mean(),
            float(1 - curve.surv_prob[last]),
            float(curve.surv_prob_se[last]),
        )
