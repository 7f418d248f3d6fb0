import numpy as np
import polars as pl
import pytest
from dkit_adni import tadpole
from dkit_adni.sample import sample
from sklearn.metrics import roc_auc_score

import dementia_kit


def test_the_simulated_sample_builds_and_forecasts():
    raw = sample(60)
    cohort = dementia_kit.build_cohort(raw)
    assert (cohort.source.name, cohort.visits.height, cohort.provenance.simulated) == ("adni", raw.height, True)
    forecasts = dementia_kit.predict(dementia_kit.fit(cohort, model="glm", workers=1), raw, horizon=2)
    assert forecasts.height == 60 and forecasts["ADAS13"].is_between(0, 85).all()


def test_tadpole_spellings_are_read_as_they_are_meant():
    raw = pl.DataFrame(
        {
            "RID": ["2"] * 3,
            "VISCODE": ["bl", "m12", "m24"],
            "EXAMDATE": ["2010-01-01", "2011-01-01", "2012-01-01"],
            "AGE": [70] * 3,
            "DX": ["NL", " ", "MCI to Dementia"],
            "MMSE": ["29", "-4", "22"],
            "ABETA_UPENNBIOMK9_04_19_17": [">1700", " ", "741.5"],
        }
    )
    visits = dementia_kit.build_cohort(raw).visits
    assert visits.select("status", "MMSE", "ABETA").rows() == [
        ("CN", 29, 1700),
        (None, None, None),
        ("Dementia", 22, 741.5),
    ]
    assert visits["age"].to_list() == pytest.approx([70, 71, 72], abs=0.01)


def test_mauc_is_hand_and_tills():
    rng = np.random.default_rng(0)
    actual, chances = rng.integers(3, size=90), rng.dirichlet([1, 1, 1], 9)[rng.integers(9, size=90)]
    assert tadpole.mauc(actual, chances) == pytest.approx(roc_auc_score(actual, chances, multi_class="ovo"))


def test_bca_wes_and_cpa_equal_a_calculation_by_hand():
    assert tadpole.bca(np.array([0, 0, 1, 2]), np.eye(3)[[0, 1, 1, 2]]) == pytest.approx((3 / 4 + 5 / 6 + 1) / 3)
    actual, low, high = np.array([1.0, 9, np.nan]), np.zeros(3), np.array([2.0, 4, 1])
    assert tadpole.wes(actual, np.array([2.0, 2, 2]), low, high) == pytest.approx((1 / 2 + 7 / 4) / (3 / 4))
    assert tadpole.cpa(actual, low, high, 0.9) == pytest.approx(0.4)
