import numpy as np
import pandas as pd
import pytest
from dcurves import dca
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from statsmodels.duration.survfunc import CumIncidenceRight
from statsmodels.stats.multitest import multipletests

from dementia_kit.evaluation import calibration, curves, folds, intervals, published, survival
from dementia_kit.evaluation.bootstrap import Sample, resample_counts
from dementia_kit.evaluation.metrics import status_metrics, value_metrics

SEEDS = st.integers(0, 1000)


@given(SEEDS, st.integers(2, 4))
def test_metrics_agree_with_scikit_learn_on_the_people_and_on_a_resample(seed, levels):
    rng = np.random.default_rng(seed)
    person, actual = rng.integers(40, size=200), rng.integers(levels, size=200)
    chances = rng.dirichlet(np.ones(levels), 30)[rng.integers(30, size=200)]
    observed, forecast, last = rng.normal(25, 3, (3, 200))
    sample = Sample(person, resample_counts(40, resamples=1))
    ours = status_metrics(sample, actual, chances) | value_metrics(sample, observed, forecast, last)
    for draw in (0, 1):
        weights = {"sample_weight": sample.counts[person, draw] / np.bincount(person)[person]}
        assert {name: draws[draw] for name, draws in ours.items()} == pytest.approx(
            {
                "auc": metrics.roc_auc_score(np.eye(levels)[actual], chances, **weights),
                "balanced_accuracy": metrics.balanced_accuracy_score(actual, chances.argmax(axis=1), **weights),
                "brier": metrics.brier_score_loss(actual, chances, scale_by_half=False, **weights),
                "log_loss": metrics.log_loss(actual, chances, **weights),
                "mae": metrics.mean_absolute_error(observed, forecast, **weights),
                "rmse": metrics.root_mean_squared_error(observed, forecast, **weights),
                "r2": metrics.r2_score(observed, forecast, **weights),
                "r2_change": metrics.r2_score(observed - last, forecast - last, **weights),
            }
        )


@given(SEEDS)
def test_the_weighted_share_of_events_is_the_aalen_johansen_estimate(seed):
    rng = np.random.default_rng(seed)
    time, event = rng.integers(1, 9, 150).astype(float), rng.integers(3, size=150)
    estimate = CumIncidenceRight(time, event)
    ours = survival.risk_metrics(Sample(np.arange(150), np.ones((150, 1))), time, event, rng.random(150), 4.5)
    assert ours["observed"][0] == pytest.approx(estimate.cinc[0][estimate.times <= 4.5][-1])


def test_net_benefit_agrees_with_dcurves():
    rng = np.random.default_rng(0)
    risk = rng.random(300)
    happened = rng.random(300) < risk
    theirs = dca(
        pd.DataFrame({"happened": happened * 1, "risk": risk}), "happened", ["risk"], thresholds=curves.THRESHOLDS
    )
    ours = curves.net_benefit(risk, happened)
    for mine, name in (("model", "risk"), ("everyone", "all")):
        assert ours[mine].to_list() == pytest.approx(theirs[theirs.model == name].net_benefit.tolist())


def test_calibration_undoes_overconfidence_and_balancing():
    rng = np.random.default_rng(0)
    true = rng.dirichlet([4, 1.5, 1], 20_000)
    actual = (rng.random((20_000, 1)) > true.cumsum(axis=1)).sum(axis=1)
    bent = true**2 * [1, 3, 5]
    bent /= bent.sum(axis=1, keepdims=True)
    assert np.abs(calibration.calibrated(bent, calibration.fit_correction(bent, actual, 20_000)) - true).mean() < 0.01


def test_weights_favour_the_better_member_less_when_people_are_few():
    members = np.random.default_rng(0).normal(size=(2, 5000)) * [[1], [2]]
    few, many = (
        calibration.member_weights(members, lambda errors: np.abs(errors).mean(), people)[0] for people in (20, 20_000)
    )
    assert 0.5 < few < many - 0.05 and many == pytest.approx(0.8, abs=0.03)


def test_intervals_follow_skewed_errors_that_grow_with_the_horizon():
    rng = np.random.default_rng(0)
    horizon, none = rng.uniform(0.5, 10, 20_000), np.zeros(20_000, bool)
    errors = -(rng.gamma(2, 1, 20_000) - 1.68) * (1 + horizon) ** 0.7
    doubts = intervals.Doubts(horizon, none, none, none * 0.0, none, none * 0.0, np.zeros((20_000, 0), bool))
    below, above = intervals.widths(doubts, intervals.fit_widths(doubts, errors, 5000)).T
    for band in (horizon < 2, horizon > 8):
        assert [(errors < -below)[band].mean(), (errors > above)[band].mean()] == pytest.approx([0.05, 0.05], abs=0.015)


@given(SEEDS, st.integers(2, 7))
def test_folds_share_out_each_stratum_and_never_divide_a_site(seed, count):
    groups = np.random.default_rng(seed).integers(9, size=100)
    assigned, whole = folds.assign_folds(groups, count, seed), folds.whole_groups(groups, count)
    for group in np.unique(groups):
        assert (
            np.ptp(np.bincount(assigned[groups == group], minlength=count)) <= 1 and np.ptp(whole[groups == group]) == 0
        )


def test_the_papers_statistics_equal_their_definitions():
    scores, p_values = np.linspace(0.7, 0.9, 10), np.array([0.04, 0.001, 0.03, 0.5])
    assert published.band(scores) == pytest.approx((0.8, 2.262 * scores.std(ddof=1) / 10**0.5), rel=1e-3)
    assert published.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
    found = published.class_metrics(np.array([0, 0, 1, 2]), np.eye(3)[[0, 1, 1, 2]], "abc")
    assert [found[f"b: {name}"] for name in ("one-vs-rest accuracy", "precision", "recall")] == [0.75, 0.5, 1]
