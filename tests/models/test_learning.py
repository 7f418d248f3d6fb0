from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.regression.mixed_linear_model import MixedLM

import dementia_kit
from dementia_kit import InputError
from dementia_kit.models import Forecast, Layout, Panel, Queries
from dementia_kit.models.follow_up import follow_up
from dementia_kit.models.roll_out import roll_out
from dementia_kit.models.summaries import summarise
from dementia_kit.models.trends import fit_trends, trends_at
from dementia_kit.sources.description import Source
from tests.making import QUICK, clinic, cohort_of
from tests.truths import hidden_cell_errors, onset_by_fifth

ONE = Layout(("x",), np.array([False]), np.array([0]), ("",), 0, np.zeros(0, bool), False, 1.0)


def panel_of(person, years, values):
    people, rows = max(person) + 1, len(person)
    return Panel(
        ONE,
        np.array(person),
        np.array(years, float),
        np.full(rows, np.nan),
        np.full(rows, -1),
        np.array(values, float)[:, None],
        np.zeros(people, bool),
        np.zeros(people),
    )


def test_summaries_equal_a_calculation_by_hand():
    panel = panel_of([0, 1, 1, 1, 1, 1], [0, 0, 1, 2, 4, 5], [3, np.nan, 28, 29, 26, np.nan])
    found = summarise(panel, panel.values, extremes=True)
    assert {name: one[-1, 0] for name, one in found.items()} == pytest.approx(
        {"last": 26, "mean": 83 / 3, "change": -2, "stale": 1, "lowest": 26, "highest": 29}
    )
    assert all(np.isnan(one[1, 0]) for one in found.values())


def test_levels_and_slopes_agree_with_statsmodels():
    rng = np.random.default_rng(0)
    person, years = np.repeat(np.arange(150), 5), np.tile(np.arange(5.0), 150)
    values = rng.normal(0, 0.8, 150)[person] + rng.normal(-0.2, 0.15, 150)[person] * years + rng.normal(0, 0.3, 750)
    panel, lines = panel_of(person, years, values), np.column_stack([np.ones(750), years])
    level, slope = trends_at(fit_trends(panel, panel.values), panel, panel.values, np.arange(4, 750, 5))
    theirs = MixedLM(values, lines, person, lines).fit(reml=False)
    effects = theirs.fe_params + np.array(list(theirs.random_effects.values()))
    assert np.hstack([level - 4 * slope, slope]) == pytest.approx(effects, abs=0.01)


def test_a_roll_out_feeds_its_own_forecasts_back_and_interpolates():
    def halve(panel, queries):
        return Forecast(values=panel.last_scores[queries.origin] / 2)

    panel, queries = panel_of([0, 0], [0, 1], [8, 100]), Queries(np.zeros(3, int), np.array([1, 2.5, 3]))
    assert roll_out(halve, panel, queries, feed_back=True).values[:, 0].tolist() == [4, 1.5, 1]
    assert roll_out(halve, panel, queries, feed_back=False).values[:, 0].tolist() == [4, 4, 4]


def test_forecasts_are_whole_and_risks_never_fall(run):
    table = dementia_kit.predict(run.model, clinic(30, seed=3), horizon=[0, 0.5, 1, 3, 6, 40])
    assert table.select(pl.sum_horizontal("^p_.*$")).to_series().to_numpy() == pytest.approx(1)
    assert (
        table.select(
            pl.col("MMSE").is_between("MMSE_lo", "MMSE_hi") & (pl.col("MMSE_lo") >= 0) & (pl.col("MMSE_hi") <= 30)
        )
        .to_series()
        .all()
    )
    assert table.select(pl.col("risk_onset", "risk_death").diff().over("person").min()).to_numpy().min() >= 0
    assert (
        table["extrapolated"].to_list()
        == [False] * 4 + [run.model.training.horizon < 6, True] + table["extrapolated"].to_list()[6:]
    )


def test_less_knowledge_gives_wider_intervals(run):
    people = clinic(60, seed=3).filter(pl.len().over("id") > 3).with_columns(pl.col("MMSE").replace(99, 25))

    def width(table):
        forecast = dementia_kit.predict(run.model, table, horizon=2)
        return (forecast["volume_hi"] - forecast["volume_lo"]).mean()

    less = [
        people.unique("id", keep="last"),
        people.with_columns(volume=None),
        people.with_columns(noise=None),
        people.with_columns(job=pl.lit("pilot")),
    ]
    assert min(map(width, less)) > width(people)


def test_the_risk_of_onset_is_near_the_truth_though_the_ill_drop_out_and_die(tmp_path):
    fifths = onset_by_fifth(
        tmp_path,
        3000,
        model="blend",
        workers=1,
        features="CDRSUM,MMSE_either,ANIMALS,NACCNE4S",
        settings={"fitting.splits": 1, "boosted.rounds": 1},
    )
    assert fifths["risk"].to_list() == pytest.approx(fifths["truth"].to_list(), abs=0.06)


def test_people_who_never_come_back_do_not_lower_the_hazard_of_those_like_them():
    # Half of those seen again have an onset. All of the first 20 people come back, and 10 of the other 20.
    counts = np.repeat([2, 1], [30, 10])
    person = np.repeat(np.arange(40), counts)
    again = np.diff(person, prepend=-1) == 0
    panel = replace(
        panel_of(person, 1.0 * again, 0.0 * person),
        layout=replace(ONE, levels=2, onset=np.array([False, True])),
        status=again * (person % 2),
    )
    followed = follow_up(panel, panel.starts)
    # In the second half of the first year, a person with an onset counts as at risk for a quarter of a year.
    for group in (slice(20), slice(20, 40)):
        rate = followed.events[group, 0, 1].sum() / followed.exposure[group, 0, 1].sum()
        assert rate == pytest.approx(1 / (0.25 + 0.5))


def test_the_mean_risk_of_death_agrees_with_kaplan_meier_on_real_deaths(data):
    described = {
        "person": "id",
        "time": {"column": "day", "unit": "days"},
        "age": {"column": "age", "at_entry": True},
        "follow_up": {"died": {"sql": "status = 2"}, "end": {"column": "futime", "unit": "days"}},
        "variables": {"albumin": {"forecast": True}, "log_bili": {"sql": "ln(bili)"}, "protime": {}, "edema": {}},
    }
    first = pl.read_csv(data / "pbcseq.csv").filter(day=0)
    model = dementia_kit.fit(
        dementia_kit.build_cohort(data / "pbcseq.csv", source=Source.model_validate(described)), **QUICK
    )
    survival = SurvfuncRight(first["futime"].to_numpy() / 365.25, first["status"].to_numpy() == 2)
    for years in (2, 5, 8):
        risk = dementia_kit.predict(model, first.drop("futime", "status"), horizon=years)["risk_death"].mean()
        last = np.flatnonzero(survival.surv_times <= years)[-1]
        assert risk == pytest.approx(1 - survival.surv_prob[last], abs=1.96 * survival.surv_prob_se[last])


def test_decay_fills_hidden_cells_of_paquid_better_than_the_mean_and_the_last_value(data):
    errors = hidden_cell_errors(data, imputer="decay", encoder="decay-gru", **QUICK)
    assert errors["model"] < min(errors["mean"], errors["last value"])


@pytest.mark.parametrize(("effect", "low", "high"), [(1, -5, -0.7), (0, -0.3, 0.3)])
def test_the_model_finds_faster_decline_with_amyloid_only_where_the_simulator_put_it(tmp_path, effect, low, high):
    cohort = dementia_kit.build_cohort(dementia_kit.simulate("smc", tmp_path / "smc.csv", amyloid_effect=effect))
    first = cohort.visits.filter(years=0).drop_nulls("K_MMSE")
    model = dementia_kit.fit(cohort, features="K_MMSE,temporal,centiloid,apoe4", **QUICK)
    change = dementia_kit.predict(model, cohort.with_visits(first), horizon=3)["K_MMSE"] - first["K_MMSE"]
    assert (
        low
        < change.filter(first["amyloid"] == "positive").mean() - change.filter(first["amyloid"] == "negative").mean()
        < high
    )


def test_a_loss_that_turns_nan_is_a_clear_error(cohort):
    with pytest.raises(InputError, match=r"diverged(.|\n)*learning_rate"):
        dementia_kit.fit(cohort, encoder="gru", workers=1, settings={"network.learning_rate": 1e30})


def test_training_in_bfloat16_learns_as_float32_does(cohort):
    losses = [
        dementia_kit.fit(
            cohort,
            imputer="quadratic",
            workers=1,
            settings={"fitting.splits": 1, "network.epochs": 2, "network.precision": kind},
        ).finish["loss"]
        for kind in ("float32", "bfloat16")
    ]
    assert losses[0] != losses[1] and losses[0] == pytest.approx(losses[1], rel=0.05)


def test_scaling_to_controls_uses_only_the_mildest_status(cohort):
    model = dementia_kit.fit(
        cohort,
        model="carry-forward",
        workers=1,
        settings={"fitting.normalise": "controls", "fitting.onset": ["mci", "dementia"]},
    )
    assert model.coding.numbers[0].mean == pytest.approx(cohort.visits.filter(status="normal")["MMSE"].mean())
    assert model.coding.onset == ("mci", "dementia")


def test_the_last_value_is_carried_forward_however_far_out_it_lies(cohort):
    model = dementia_kit.fit(cohort, model="carry-forward", workers=1)
    new = cohort_of(clinic(1))
    assert (
        dementia_kit.predict(model, replace(new, visits=new.visits.with_columns(volume=55.5)), horizon=1)[
            "volume"
        ].item()
        == 55.5
    )
