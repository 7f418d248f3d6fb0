"""A memory clinic's table: people with amnestic MCI, seen about yearly."""

from datetime import date

import numpy as np
import polars as pl

from dementia_kit.arrays import Floats
from dementia_kit.simulation import disease

# Each test's range, its mean at severity 0, its logits for each unit of severity, and its step.
_TESTS = {
    "digit_span": (0, 9, 6.8, -0.35, 1),
    "K_BNT": (0, 60, 52, -0.75, 1),
    "RCFT_copy": (0, 36, 34, -0.95, 0.5),
    "RCFT_delayed": (0, 36, 20, -1.3, 0.5),
    "SVLT_delayed": (0, 12, 7.5, -1.7, 1),
    "COWAT": (0, 35, 18, -0.5, 1),
    "Stroop": (0, 112, 96, -0.95, 1),
    "K_MMSE": (0, 30, 28.7, -0.95, 1),
    "CDR_SB": (0, 18, 0.25, 1.3, 0.5),
}
# Each lobe's thickness in mm at severity 0, and its loss for each unit of severity.
_LOBES = {
    "frontal": (3.15, 0.07),
    "parietal": (3.12, 0.10),
    "temporal": (3.30, 0.15),
    "occipital": (2.98, 0.04),
    "cingulate": (3.20, 0.08),
}


def simulate_smc(
    people: int, seed: int, amyloid_effect: float = 1.0, diagnosis: bool = True, wide: bool = False
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The raw table, and the truth: every scheduled visit, attended or not, with its latent state."""
    rng = np.random.default_rng(seed)
    study = disease.Study((0, 1, 0), 0.525, 4, (1.0, 0.12), -2.6, amyloid_effect)
    truth = disease.follow(rng, disease.enrol(rng, people, study), study)
    index, count, first = truth["index"].to_numpy(), truth.height, truth["visit"].to_numpy() == 0
    severity, age = truth["severity"].to_numpy(), truth["age"].to_numpy()

    def trait(spread: float) -> Floats:
        return rng.normal(0, spread, people)[index]  # type: ignore[no-any-return]

    def seen(share: float) -> Floats:
        return np.where(rng.random(count) < share, 1.0, np.nan)

    scanned, tested = np.where(first, 1.0, seen(0.7)), np.where(first, 1.0, seen(0.92))
    skull = np.round(1.55e6 - 1.5e5 * truth["female"].to_numpy() + trait(1.1e5))
    build = trait(0.09) - 0.004 * (age - 71.5)
    measures = {
        name: np.round(healthy - loss * severity + build + trait(0.07) + rng.normal(0, 0.025, count), 3) * scanned
        for name, (healthy, loss) in _LOBES.items()
    }
    share = 0.0052 * np.exp(-0.16 * severity + trait(0.13) - 0.006 * (age - 71.5) + rng.normal(0, 0.02, count))
    measures |= {"hippocampal_volume": np.round(share * skull) * scanned, "ICV": skull * scanned}
    reserve = trait(0.2) - 0.03 * (truth["education"].to_numpy() - 13)
    for name, (low, high, healthy, slope, step) in _TESTS.items():
        value = disease.score(rng, severity + reserve + trait(0.4 / abs(slope)), low, high, healthy, slope)
        measures[name] = np.round(value / step) * step * tested * seen(0.96)
    positive = 27.1 + rng.gamma(3, 18, people)[index]
    truth = truth.with_columns(
        *(pl.Series(name, values, nan_to_null=True) for name, values in measures.items()),
        centiloid=np.where(truth["amyloid"], positive, trait(10).clip(-30, 27)).round(1),
        status=pl.Series(np.where((truth["stage"] == 2).to_numpy() & ~first, "dementia", "aMCI")),
        attended=pl.col("enrolled") & pl.Series(first | (rng.random(count) < 0.93)),
        entry=pl.lit(date(2015, 1, 1)) + pl.duration(days=pl.lit(rng.integers(0, 2200, people)[index])),
    )
    fixed = ["patient_id", "sex", "education", "apoe4", "apoe2", "centiloid"]
    raw = truth.filter("attended").with_columns(
        patient_id="person",
        sex=pl.when("female").then(pl.lit("F")).otherwise(pl.lit("M")),
        visit_date=pl.col("entry") + pl.duration(days="days"),
        age=pl.col("age").round(1),
        diagnosis="status",
    )
    changing = ["visit_date", "age", *["diagnosis"] * diagnosis, *measures]
    if not wide:
        return raw.select(*fixed, *changing), truth.drop("index")
    table = raw.filter(visit=0).select(fixed)
    for visit in range(study.visits):
        wave = raw.filter(visit=visit).select("patient_id", pl.col(changing).name.suffix(f"_y{visit}"))
        table = table.join(wave, on="patient_id", how="left", maintain_order="left")
    return table, truth.drop("index")
