from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import dementia_kit
from dementia_kit import InputError
from dementia_kit.studies import tuning
from tests.making import QUICK, clinic, cohort_of

GLM = {"model": "glm", "folds": 3, **QUICK}
BRIEF = {"workers": 1, "settings": {"fitting.splits": 1, "network.epochs": 2}}


def score(run, target, metric, model=None):
    return run.scores.filter(by="all", target=target, metric=metric, model=model or run.facts.label).row(0, named=True)


def test_the_default_model_beats_carrying_forward_and_its_intervals_cover(run):
    assert run.scores["model"].unique(maintain_order=True).to_list() == ["blend", "carry-forward", "mixed-model"]
    assert score(run, "status", "brier")["gain_low"] > 0 and score(run, "volume", "mae")["gain_low"] > 0
    assert 0.85 < score(run, "volume", "coverage")["value"] < 0.96


def test_what_drives_decline_ranks_above_planted_noise(run):
    rise = dict(run.tables["importance"].select("name", "values").rows())
    assert min(rise["driver"], rise["volume"]) > 0.2 and max(abs(rise["noise"]), abs(rise["job"])) < 0.03


@pytest.mark.parametrize("options", [{}, {"imputer": "linear", "encoder": "lstm"}])
def test_with_outcomes_shuffled_between_people_a_run_scores_at_chance(options):
    table = clinic(400).filter(pl.int_range(pl.len()).over("id") < 2)
    later = pl.col("id").is_first_distinct().not_()
    table = pl.concat(
        [table.filter(~later), table.filter(later).with_columns(pl.col("dx", "MMSE", "volume").shuffle(1))]
    )
    run = dementia_kit.run(cohort_of(table), folds=2, **QUICK, **options)
    assert (
        score(run, "status", "auc")["value"] == pytest.approx(0.5, abs=0.06)
        and score(run, "volume", "r2")["value"] < 0.03
    )


def test_a_held_out_persons_later_visit_reaches_no_forecast_in_their_fold():
    table = clinic(60)
    before = dementia_kit.run(cohort_of(table), **GLM).predictions.filter(fold=0)
    last = pl.col("id").is_in(before["person"].implode()) & pl.col("id").is_last_distinct()
    after = dementia_kit.run(
        cohort_of(table.with_columns(volume=pl.when(last).then(50).otherwise("volume"))), **GLM
    ).predictions.filter(fold=0)
    assert before.drop("volume_observed").equals(after.drop("volume_observed")) and after["volume_observed"].max() == 50


def test_a_split_by_time_trains_on_nothing_dated_after_the_cut():
    table, cut = clinic(120), date(2010, 6, 1)
    early = (pl.col("seen").min().over("id") <= cut) & (pl.col("seen") > cut)
    changed = table.with_columns(
        volume=pl.when(early).then(50).otherwise("volume"),
        died=pl.when(pl.col("ended") > cut).then(1).otherwise("died"),
    )
    one, other = (dementia_kit.run(cohort_of(rows), split="time", cut=cut, **QUICK) for rows in (table, changed))
    assert one.predictions.equals(other.predictions)
    assert table.filter(pl.col("id").is_in(one.predictions["person"].implode()))["seen"].min() > cut
    assert one.model.training.people == table.filter(pl.col("seen") <= cut)["id"].n_unique()


def test_a_split_by_site_holds_out_whole_sites(cohort):
    folds = (
        dementia_kit.run(cohort, split="site", **GLM)
        .own.join(cohort.people, on="person")
        .select("site", "fold")
        .unique()
    )
    assert folds.height == folds["fold"].n_unique() == 3


FIRST_PERSON = pl.col("id") == pl.col("id").filter(pl.len().over("id") > 2).first()
AWKWARD = {
    "columns empty or constant in all folds or in one": [
        pl.lit(None).alias("MMSE"),
        pl.lit(1).alias("driver"),
        pl.when(FIRST_PERSON).then("noise"),
        pl.when(FIRST_PERSON).then("job"),
    ],
    "a target that one person has, and a constant one": [pl.when(FIRST_PERSON).then("MMSE"), pl.lit(3).alias("volume")],
    "a status that one person has": [
        pl.when(FIRST_PERSON).then(pl.lit("dementia")).otherwise(pl.lit("normal")).alias("dx")
    ],
    "one status, no age and no death": [pl.lit("mci").alias("dx"), pl.lit(None).alias("age"), pl.lit(0).alias("died")],
    "no status, and a person with nothing measured": [
        pl.lit(None).alias("dx"),
        pl.when(~FIRST_PERSON).then(pl.col("MMSE", "volume", "noise", "driver")),
    ],
    "a status at first visits alone": [pl.when(pl.col("id").is_first_distinct()).then("dx")],
}


@pytest.mark.parametrize(
    "options",
    [{"workers": 1, "settings": {"fitting.splits": 1}}, {"imputer": "decay", **BRIEF}],
    ids=["blend", "network"],
)
@pytest.mark.parametrize("how", AWKWARD)
def test_an_awkward_cohort_runs_to_a_report(how, options):
    table = clinic(36).with_columns(AWKWARD[how])
    run = dementia_kit.run(cohort_of(table), folds=2, **options)
    assert score(run, "volume", "mae")["value"] < 1
    assert options.get("imputer") or "Methods" in run._repr_html_()
    assert not dementia_kit.predict(run.model, table, horizon=2)["volume"].has_nulls()


def test_a_source_with_no_variables_forecasts_status(tmp_path):
    run = dementia_kit.run(cohort_of(clinic(60), variables={}), tmp_path / "run", folds=2, **QUICK)
    assert run.facts.targets == () and score(run, "status", "auc")["value"] > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--imputer linaer", "no imputer named 'linaer'. Did you mean linear"),
        ("--folds 40", "at least 80 for 40 folds"),
        ("--model glm --encoder gru", "build a network"),
        ("--set lstm.layers=2", "no part of this model named 'lstm'"),
        ("--encoder lstm --set lstm.layers=0", "lstm, layers: Input should be greater"),
        ("--encoder lstm --set encoder.depth=2", "no such setting"),
        ("--set width", "expected PART.SETTING=VALUE"),
        ("--features MMSE,height", "named 'height'"),
        ("--features noise --head regressor --workers 1", "has none to learn"),
        ("--config absent.toml", "absent.toml"),
        ("--preset jung", "Did you mean jung2024"),
        ("--seed -1", "seed"),
        ("--split time --cut 1990-01-01", "leaves nobody"),
        ("elsewhere", "elsewhere is not a cohort"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(dkit, files, options, message):
    dkit("build-cohort visits.csv --source source.toml")
    assert message in dkit(f"run {options}", status=2)
    assert not list(Path().glob("runs/[!.]*"))


def test_the_command_line_wins_over_a_config_file_which_wins_over_a_preset(cohort, tmp_path):
    (tmp_path / "c.toml").write_text(
        'preset = "jung2024"\nencoder = "gru"\n[settings.network]\nwidth = 8\nepochs = 9\n'
    )
    recipe = dementia_kit.fit(cohort, config=tmp_path / "c.toml", **BRIEF).recipe
    assert (recipe.label, *map(recipe.settings["network"].get, ("width", "epochs", "batch"))) == ("decay+gru", 8, 2, 64)


def test_tuned_settings_are_the_best_tried_and_load_as_a_config(dkit, files):
    dkit("build-cohort visits.csv --source source.toml")
    Path("c.toml").write_text(
        'model = "glm"\n[settings.glm]\npenalty = 1e-4\n[search.glm]\npenalty = { low = 0.1, high = 10, log = true }\n'
    )
    found = dementia_kit.tune("cohort", "tuned.toml", trials=3, config="c.toml", **QUICK)
    assert found.trials["trial"][-1] == 0 and 0.1 <= found.best["glm.penalty"] <= 10
    assert dementia_kit.fit(config="tuned.toml", workers=1).finish["loss"] == found.trials["loss"].min()
    assert "network.width" in dkit("tune --preset jung2024 --trials 2 --workers 1 --set network.epochs=1")


def test_tuning_in_a_run_sees_only_each_folds_training_people(cohort, monkeypatch):
    seen, fit_many = [], tuning.fit_many
    monkeypatch.setattr(
        tuning,
        "fit_many",
        lambda everyone, fits, pool: (
            seen.append(set(fits[0][1](everyone).people["person"])) or fit_many(everyone, fits, pool)
        ),
    )
    run = dementia_kit.run(cohort, tune=2, **GLM)
    assert len(seen) == 4 and all(not seen[fold] & set(run.own.filter(fold=fold)["person"]) for fold in range(3))


def test_compare_pairs_runs_and_refuses_other_people_or_folds(run, cohort, dkit):
    other = dementia_kit.run(cohort, "plain", **GLM | {"model": "carry-forward"})
    gain = (
        dementia_kit.compare([other, run.folder])
        .filter(by="all", target="volume", metric="mae", model="run")
        .row(0, named=True)
    )
    assert [gain[key] for key in ("gain", "gain_low")] == pytest.approx(
        [score(run, "volume", "mae")[key] for key in ("gain", "gain_low")]
    )
    assert "better" in dkit("compare plain", run.folder)
    for people, seed, message in (
        (cohort, 1, "different folds"),
        (cohort.of_people(np.arange(200) > 0), 0, "different people"),
    ):
        with pytest.raises(InputError, match=message):
            dementia_kit.compare([run, dementia_kit.run(people, seed=seed, **GLM | {"model": "carry-forward"})])


def test_exported_rows_have_the_runs_pairs_and_folds(run, cohort):
    rows, keys = dementia_kit.export(cohort, folds=3), ["person", "origin_years", "years_ahead"]
    both = rows.join(run.own, on=keys)
    assert both.height == rows.height == run.own.height and both["fold"].equals(both["fold_right"])
    assert both["target_volume"].equals(both["volume_observed"]) and np.allclose(
        both["volume_last"], both["volume_last_right"]
    )


def test_the_demo_goes_from_a_raw_file_to_a_report_and_says_that_it_is_simulated(dkit):
    said = dkit("demo --people 40 --no-diagnosis --model mixed-model --workers 1 --set fitting.splits=1")
    assert "(simulated data)" in said and "carry-forward" in said
    assert {"run.json", "metrics.json", "predictions.parquet", "model", "report.html"} <= {
        path.name for path in Path("demo/run").iterdir()
    }
