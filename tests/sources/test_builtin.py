import csv
import re
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import dementia_kit
from dementia_kit.sources.catalogue import load_source
from tests.making import QUICK


def test_paquid_has_its_known_people_visits_and_dementias(data):
    visits = dementia_kit.build_cohort(data / "paquid.csv").visits
    assert (visits["person"].n_unique(), visits.height, (visits["status"] == "dementia").sum()) == (500, 2250, 231)
    assert not {"dem", "agedem"} & set(visits.columns)


def test_oasis2_has_its_known_statuses_from_csv_and_from_excel(data):
    text, book = (dementia_kit.build_cohort(data / f"oasis2.{suffix}").visits for suffix in ("csv", "xlsx"))
    assert text["person"].n_unique() == 150 and dict(text["status"].value_counts().rows()) == {
        "cdr0": 206,
        "cdr05": 123,
        "cdr1": 44,
    }
    assert_frame_equal(text, book, rel_tol=1e-3)  # the CSV is rounded


def test_the_nacc_demo_names_its_faults_and_builds_once_the_advice_is_followed(data, dkit):
    said = dkit("build-cohort", data / "nacc_format_demo.csv", status=2)
    assert "two rows for" in said
    advice = " ".join(re.findall(r"pass (--[\w-]+ \w+)", said))
    assert "Wrote 100 people" in dkit(f"build-cohort {advice}", data / "nacc_format_demo.csv")


def test_a_simulated_uds_file_builds_to_its_truth(uds_file):
    cohort = dementia_kit.build_cohort(uds_file)
    truth = pl.read_parquet(uds_file.with_name("truth.parquet")).filter("attended")
    scores = [name for name in cohort.source.variables if name in truth and name.isupper()]
    assert len(scores) > 60 and cohort.provenance.simulated and len(cohort.levels) == truth["status"].n_unique() == 5
    columns = ["person", "years", "status", *scores]
    assert_frame_equal(cohort.visits.select(columns), truth.select(columns), check_dtypes=False)


def test_the_simulator_writes_the_real_header_and_the_source_knows_every_leak(uds_file, data):
    facts = data.parent / "nacc"
    assert uds_file.read_text().partition("\n")[0].split(",") == re.findall(r"\w+", (facts / "header.txt").read_text())
    with (facts / "variables.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["name"] for row in rows if row["role"] == "leak"} <= set(load_source("uds").leaks)


def test_filling_every_leaking_column_with_the_outcome_changes_no_forecast(uds_file):
    raw = pl.read_csv(uds_file, infer_schema=False)
    outcome = (pl.col("NACCUDSD") == "4").any().over("NACCID").cast(pl.Int8).cast(pl.String)
    leaks = [name for name in load_source("uds").leaks if name in raw]
    # Death is an outcome that the risks learn from, so the training file keeps its date.
    trained = raw.with_columns(outcome.alias(name) for name in leaks if name not in ("NACCDIED", "NACCYOD", "NACCMOD"))
    asked = raw.with_columns(outcome.alias(name) for name in leaks)
    for options in ({"features": "combined", "model": "glm"}, {}):
        clean, filled = (
            dementia_kit.fit(dementia_kit.build_cohort(table), workers=1, settings={"fitting.splits": 1}, **options)
            for table in (raw, trained)
        )
        assert_frame_equal(dementia_kit.predict(clean, raw, horizon=3), dementia_kit.predict(filled, asked, horizon=3))


def test_a_small_version_4_extract_is_read_by_each_columns_own_codes():
    raw = pl.DataFrame(
        {
            "naccid": ["N1"] * 3,
            "visitdate": ["2014-01-01", "2016-01-01", "2025-01-01"],
            "naccudsd": [1, 3, 4],
            "nacctmci": [8, 2, 8],
            "naccetpr": [88, 99, 99],
            "naccalzp": [8, 7, 1],
            "trailb": [88, 996, -4],
            "naccmmse": [29, 88, -4],
            "naccmoca": [-4, 22, 12],
        }
    )
    cohort = dementia_kit.build_cohort(raw)
    assert cohort.visits.select("status", "TRAILB", "MMSE_either").rows() == [
        ("normal", 88, 29),
        ("aMCI", None, 28),
        ("AD", None, 18),
    ]
    assert cohort.visits["tests_failed"][1] > cohort.visits["tests_failed"][0]
    assert "CDRSUM" in cohort.provenance.absent


def test_a_wide_smc_file_gives_the_cohort_of_the_long_one(tmp_path):
    long, wide = (
        dementia_kit.build_cohort(dementia_kit.simulate("smc", tmp_path / f"{wide}.csv", people=60, wide=wide))
        for wide in (False, True)
    )
    raw = pl.read_csv(tmp_path / "False.csv")
    assert_frame_equal(long.visits, wide.visits)
    assert long.visits["hippocampus"].to_list() == pytest.approx((raw["hippocampal_volume"] / raw["ICV"]).to_list())
    assert (long.visits["amyloid"] == "positive").to_list() == (raw["centiloid"] > 27.08).to_list()


def test_a_clinic_adapts_smc_in_a_few_lines(dkit):
    dkit("simulate smc --people 30 -o smc.csv")
    pl.read_csv("smc.csv").rename({"patient_id": "chart", "K_BNT": "naming"}).write_csv("ours.csv")
    Path("ours.toml").write_text('extends = "smc"\nperson = "chart"\nvariables.K_BNT.column = "naming"\n')
    assert (
        dementia_kit.build_cohort("ours.csv", source="ours.toml").digest == dementia_kit.build_cohort("smc.csv").digest
    )


def test_the_draft_of_pbcseq_runs_unedited_and_leaves_out_its_outcomes(data, dkit):
    dkit("inspect -o pbc.toml", data / "pbcseq.csv")
    cohort = dementia_kit.build_cohort(data / "pbcseq.csv", source="pbc.toml")
    assert set(cohort.source.leaks) == {"futime", "status"} and cohort.source.age.at_entry
    assert not {"futime", "status_"} & set(cohort.source.variables)
    assert "bili" in dementia_kit.run(cohort, model="glm", folds=2, **QUICK).facts.targets


def test_the_draft_of_dlbs_builds_from_its_wide_layout(data, dkit):
    dkit("inspect -o dlbs.toml", data / "dlbs.tsv")
    raw = pl.read_csv(data / "dlbs.tsv", separator="\t", null_values="n/a", infer_schema_length=None)
    visits = dementia_kit.build_cohort(data / "dlbs.tsv", source="dlbs.toml").visits
    assert visits["person"].n_unique() == 464
    assert visits["MMSE"].sum() == sum(raw.drop_nulls(f"AgeCog_W{wave}")[f"MMSE_W{wave}"].sum() for wave in (1, 2, 3))


def test_inspect_points_out_a_missing_code_and_a_later_date(dkit, files):
    columns = dementia_kit.inspect("visits.csv").columns
    assert dict(
        columns.filter(pl.col("likely missing codes") != "").select("column", "likely missing codes").rows()
    ) == {"MMSE": "99"}
    assert "future" in columns.filter(column="died")["looks like"].item()
    assert 'levels = ["normal", "mci", "dementia"]' in dkit("inspect visits.csv")
