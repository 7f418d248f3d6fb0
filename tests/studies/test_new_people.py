from pathlib import Path

import polars as pl
import pytest

import dementia_kit
from dementia_kit import InputError
from tests.making import QUICK, clinic, cohort_of, source

NEW = clinic(15, seed=2).drop("site", "died", "ended")
IDS = NEW["id"].unique().sort()


@pytest.fixture
def predict(run, dkit):
    NEW.write_csv("new.csv")
    return lambda options, status=0: dkit(f"predict {run.folder} new.csv {options}", status=status)


def test_forecasts_come_in_the_order_of_the_queries_however_they_were_saved(run, predict):
    Path("q.csv").write_text(f"Our queries\n\nYears Ahead;PERSON\n2,5;{IDS[7]}\n;\n1; {IDS[0]}\n2,5;{IDS[7]}\n")
    predict("--at q.csv -o out.csv")
    found, every = pl.read_csv("out.csv"), dementia_kit.predict(run.model, NEW, horizon=[1, 2.5])
    assert found.select("person", "years_ahead").rows() == [(IDS[7], 2.5), (IDS[0], 1), (IDS[7], 2.5)]
    assert found["volume"].to_list() == pytest.approx(every["volume"].gather([15, 0, 15]).to_list(), abs=1e-4)
    assert found.columns[2:8] == ["p_normal", "p_mci", "p_dementia", "MMSE", "MMSE_lo", "MMSE_hi"]


@pytest.mark.parametrize(
    ("queries", "message"),
    [
        ("person,years_ahead\nnobody,1\n", "line 2, column person: found nobody"),
        (f"person,years_ahead\n{IDS[0]},-1\n", "found -1.0, expected 0 to 100"),
        (f"person,years_ahead\n{IDS[0]},\n", "found nothing"),
        (f"person,years_ahead\n{IDS[0]},soon\n", "expected a number"),
        ("person,years_ahead\n", "holds no query"),
        ("id,when\na,1\n", "expected person and years_ahead"),
    ],
)
def test_a_faulty_query_is_named(predict, queries, message):
    Path("q.csv").write_text(queries)
    assert message in predict("--at q.csv -o out.csv", status=2) and not Path("out.csv").exists()


def test_faulty_options_are_named(predict):
    assert "0 to 100" in predict("--horizon=-1 -o out.csv", status=2)
    assert "either --horizon" in predict("-o out.csv", status=2)
    assert "--person" in predict("--horizon 1 -o out.html", status=2)
    assert "did not write" in predict("--horizon 1 -o new.csv", status=2)


def test_column_order_letter_case_and_fewer_categories_change_no_forecast(run):
    whole = dementia_kit.predict(run.model, NEW, horizon=2)
    clerks = (
        NEW.filter(job="clerk").with_columns(pl.col("job").str.to_uppercase()).select(reversed(NEW.columns)).to_pandas()
    )
    part = dementia_kit.predict(run.model, clerks, horizon=2)
    assert part["volume"].to_list() == pytest.approx(
        whole.filter(pl.col("person").is_in(part["person"].implode()))["volume"].to_list(), abs=1e-4
    )


def test_a_rule_of_eligibility_never_moves_the_origin_of_a_forecast():
    eligible = cohort_of(clinic(60), keep=[{"sql": "status != 'dementia'", "reason": "dementia"}])
    forecasts = dementia_kit.predict(dementia_kit.fit(eligible, model="carry-forward", **QUICK), NEW, horizon=1)
    last = NEW.unique("id", keep="last", maintain_order=True)
    assert "dementia" in last["dx"] and forecasts["volume"].to_list() == pytest.approx(last["volume"].to_list())


def test_without_recorded_deaths_the_risk_says_that_it_assumes_life():
    model = dementia_kit.fit(
        cohort_of(clinic(40), follow_up=None), heads=["onset"], workers=1, settings={"network.epochs": 1}
    )
    table = dementia_kit.predict(model, NEW, horizon=2)
    assert table.columns == ["person", "years_ahead", "risk_onset", "risk_assumes", "extrapolated"]
    assert (table["risk_onset"] == 1).to_list() == NEW.group_by("id", maintain_order=True).agg(
        (pl.col("dx") == "dementia").any()
    )["dx"].to_list()


def test_impute_fills_only_the_gaps_and_marks_them(run, dkit):
    NEW.write_csv("new.csv")
    assert "mixed model" in dkit(f"impute {run.folder} new.csv -o filled.parquet")
    filled, gaps = pl.read_parquet("filled.parquet"), NEW["MMSE"] == 99
    assert gaps.any() and filled["MMSE_imputed"].equals(gaps) and filled["MMSE"].is_between(0, 30).all()
    assert filled["MMSE"].filter(~gaps).equals(NEW["MMSE"].filter(~gaps))


def test_validation_maps_names_and_shows_what_is_absent_or_shifted(run):
    table = clinic(80, seed=4).with_columns(pl.col("age") + 12, pl.col("dx").replace("dementia", "AD"))
    variables = {"score": {"column": "MMSE", "missing": [99]}, "volume": {}, "driver": {"static": True}}
    other = cohort_of(table, variables=variables, status={"column": "dx", "levels": ["normal", "mci", "AD"]})
    with pytest.raises(InputError, match="--map-status AD="):
        dementia_kit.validate(run.folder, other)
    found = dementia_kit.validate(run.folder, other, mapping={"score": "MMSE"}, statuses={"AD": "dementia"})
    shift = {row["variable"]: row for row in found.tables["shift"].iter_rows(named=True)}
    assert found.facts.targets == ("MMSE", "volume") and "noise, job" in found.facts.cautions[0]
    assert shift["noise"]["people"] == 0 and shift["age"]["shift"] > 1.5 > 0.5 > abs(shift["volume"]["shift"])
    with pytest.raises(InputError, match="numbers from 0 to 30 as MMSE"):
        dementia_kit.validate(run.folder, other, mapping={"driver": "MMSE"}, statuses={"AD": "dementia"})


def test_validation_says_when_the_cohort_is_the_training_one(run, cohort):
    assert "trained on" in dementia_kit.validate(run.model, cohort).facts.cautions[0]


def test_recalibration_mends_intervals_that_other_people_fall_outside(cohort):
    table = clinic(150, seed=4)
    noisy = dementia_kit.build_cohort(
        table.with_columns(pl.col("volume") + 0.2 * pl.col("noise").shuffle(0)), source=source()
    )
    model = dementia_kit.fit(cohort, model="glm", **QUICK)
    before, after = (
        dementia_kit.validate(model, noisy, recalibrate=anew)
        .scores.filter(by="all", target="volume", metric="coverage")["value"]
        .item()
        for anew in (False, True)
    )
    assert before < 0.7 and after == pytest.approx(0.9, abs=0.04)
