"""Small made-up tables for tests."""

from datetime import date

import numpy as np
import polars as pl

import dementia_kit
from dementia_kit.sources.description import Source

SOURCE = """
person = "id"
age = "age"
site = "site"
time = { column = "seen", unit = "date" }
status = { column = "dx", levels = ["normal", "mci", "dementia"] }
follow_up = { died = "died", end = { column = "ended", unit = "date" } }

[variables]
MMSE = { range = [0, 30], missing = [99], forecast = true, group = "cognition" }
volume = { forecast = true, group = "mri" }
driver = { static = true, group = "risk" }
noise = { group = "risk" }
job = { kind = "category", static = true }
"""
QUICK = {"workers": 1, "settings": {"fitting.splits": 2}}


def source(**changes):
    import tomllib

    return Source.model_validate(tomllib.loads(SOURCE) | changes)


def clinic(people=80, seed=0):
    """Visits of people whose `driver` sets their pace of decline. `noise` and `job` mean nothing."""
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 7, people)
    person = np.repeat(np.arange(people), counts)
    elapsed = rng.integers(250, 600, len(person)).cumsum()
    days = elapsed - elapsed[counts.cumsum() - counts][person]
    driver, entry = rng.normal(size=people)[person], rng.integers(0, 3000, people)[person]
    course = rng.normal(0, 0.5, people)[person] + np.exp(0.7 * driver - 1.2) * days / 365

    def noise(size):
        return rng.normal(0, size, len(person))

    def dated(offset):
        return pl.lit(date(2005, 1, 1)) + pl.duration(days=pl.Series(entry + offset))

    return pl.DataFrame(
        {
            "id": [f"P{number:05d}x{seed}" for number in person],
            "age": (rng.normal(72, 6, people)[person] + days / 365.25).round(2),
            "site": rng.choice(["north", "south", "east"], people)[person],
            "dx": np.array(["normal", "mci", "dementia"])[np.digitize(course + noise(0.2), [0.5, 1.4])],
            "MMSE": np.where(rng.random(len(person)) < 0.1, 99, (27 - 3 * course + noise(1)).round().clip(0, 30)),
            "volume": (3 - 0.2 * course + noise(0.03)).round(4),
            "driver": driver.round(2),
            "noise": noise(1).round(2),
            "job": rng.choice(["farmer", "clerk"], people)[person],
            "died": (rng.random(people) < 0.3)[person] * 1,
        }
    ).with_columns(seen=dated(days), ended=dated(days[counts.cumsum() - 1][person] + 200))


def cohort_of(table, **changes):
    return dementia_kit.build_cohort(table, source=source(**changes))
