"""One latent disease process, behind every simulated file.

Severity s drifts upward at a person's own pace, faster once they are impaired, with Brownian noise. A diagnosis is s
seen with error, so people can revert. Death and dropout grow likelier with s.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from dementia_kit.arrays import Floats
from dementia_kit.cohorts.building import SIMULATED_ID

IMPAIRED, DEMENTED = 1.0, 2.0  # the severities at which diagnoses change
DIAGNOSIS_ERROR = 0.15


@dataclass(frozen=True)
class Study:
    """Who comes, and how often."""

    stages: tuple[float, float, float]  # the shares who enter normal, impaired and with dementia
    amyloid_share: float
    visits: int  # scheduled for each person
    gap: tuple[float, float]  # the mean and SD of the years between them
    dropout: float  # the log odds of leaving after a visit at severity 0
    amyloid_effect: float = 1.0  # amyloid multiplies the pace by exp(this)


def logistic(x: Floats) -> Floats:
    return 1 / (1 + np.exp(-x))


def score(rng: Generator, ability: Floats, low: float, high: float, healthy: float, slope: float) -> Floats:
    """A bounded measure that is `healthy` at severity 0, and moves by `slope` logits for each unit of `ability`."""
    share = (healthy - low) / (high - low)
    logit = np.log(share / (1 - share)) + slope * (ability + rng.normal(0, 0.25, len(ability)))
    return low + (high - low) * logistic(logit)


def enrol(rng: Generator, count: int, study: Study) -> pl.DataFrame:
    """People at entry. APOE acts only through amyloid, so without an amyloid effect neither predicts decline."""
    alleles = rng.choice([2, 3, 4], (count, 2), p=[0.07, 0.69, 0.24])
    apoe4, apoe2 = (alleles == 4).sum(axis=1), (alleles == 2).sum(axis=1)
    base = np.log(study.amyloid_share / (1 - study.amyloid_share))
    amyloid = rng.random(count) < logistic(base + 1.3 * (apoe4 - 0.48) - 0.6 * (apoe2 - 0.14))
    age = rng.normal(71.5, 8.2, count).clip(45, 95)
    stage = rng.choice(3, count, p=study.stages)
    severity = rng.uniform(np.array([-0.3, IMPAIRED, DEMENTED])[stage], np.array([0.9, 1.8, 3.0])[stage])
    return pl.DataFrame(
        {
            "person": pl.select(SIMULATED_ID + pl.int_range(1, count + 1).cast(pl.String).str.zfill(7)).to_series(),
            "entry_age": age,
            "female": rng.random(count) < 0.56,
            "education": rng.normal(13, 4, count).round().clip(0, 22),
            "apoe4": apoe4,
            "apoe2": apoe2,
            "amyloid": amyloid,
            "amnestic": rng.random(count) < np.where(amyloid, 0.88, 0.55),
            "entry_severity": severity,
            "pace": np.exp(
                np.log(0.09) + study.amyloid_effect * amyloid + 0.03 * (age - 72) + rng.normal(0, 0.45, count)
            ),
        }
    )


def advance(rng: Generator, severity: Floats, pace: Floats, years: Floats) -> Floats:
    drift = pace * (0.35 + 0.65 * severity.clip(0, DEMENTED))
    return severity + drift * years + rng.normal(0, 0.1, len(severity)) * np.sqrt(years)  # type: ignore[no-any-return]


def diagnose(rng: Generator, severity: Floats) -> NDArray[np.int64]:
    """0 for normal, 1 for impaired and 2 for dementia."""
    return np.digitize(severity + rng.normal(0, DIAGNOSIS_ERROR, len(severity)), [IMPAIRED, DEMENTED])


def years_to_death(rng: Generator, severity: Floats, age: Floats) -> Floats:
    return rng.exponential(1 / (0.012 * np.exp(0.09 * (age - 75) + 0.5 * severity.clip(0, 4))))


def follow(rng: Generator, people: pl.DataFrame, study: Study) -> pl.DataFrame:
    """Every scheduled visit of a living person, with `enrolled` false after they drop out, and when they die."""
    count = people.height
    severity, pace, age = (people[name].to_numpy() for name in ("entry_severity", "pace", "entry_age"))
    days, death, enrolled = np.zeros(count, np.int64), np.full(count, np.inf), np.ones(count, bool)
    mean, spread = study.gap
    waves = []
    for number in range(study.visits):
        wave = {"index": np.arange(count), "visit": number, "days": days, "severity": severity, "enrolled": enrolled}
        waves.append(pl.DataFrame({**wave, "stage": diagnose(rng, severity)}).filter(np.isinf(death)))
        gap = np.round(365.25 * rng.gamma((mean / spread) ** 2, spread**2 / mean, count)).astype(np.int64)
        left = years_to_death(rng, severity, age + days / 365.25)
        death = np.where(np.isinf(death) & (left < gap / 365.25), days / 365.25 + left, death)
        enrolled = enrolled & (rng.random(count) > logistic(study.dropout + 0.35 * severity.clip(0, 4)))
        severity, days = advance(rng, severity, pace, gap / 365.25), days + gap
    people = people.with_columns(index=np.arange(count), death_years=pl.Series(death).replace(np.inf, None))
    visits = pl.concat(waves).join(people, on="index").sort("index", "visit")
    return visits.with_columns(years=pl.col("days") / 365.25, age=pl.col("entry_age") + pl.col("days") / 365.25)
