from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dementia_kit
from dementia_kit import InputError
from dementia_kit.cohorts.selecting import as_of, on_grid
from dementia_kit.studies.presets import under_preset
from tests.making import clinic, cohort_of, source

COLUMNS = {
    "NACCID": ["A1", "B2", "C3"],
    "NACCFDYS": [0, 88, 365, 999, 5400],
    "NACCUDSD": [1, 2, 3, 4],
    "NACCTMCI": [1, 2, 3, 4],
    "NACCETPR": [1, 2, 99],
    "NACCALZP": [1, 7],
    "TRAILB": [88, 300, 995, 996, -4],
    "EDUC": [8, 9, 99],
}
ROWS = st.lists(
    st.fixed_dictionaries({name: st.sampled_from(values) for name, values in COLUMNS.items()}), min_size=1, max_size=12
)


def oracle(rows):
    """The cohort, one row at a time."""

    def status(row):
        if row["NACCUDSD"] == 4:
            return "AD" if 1 in (row["NACCETPR"], row["NACCALZP"]) else "other_dementia"
        if row["NACCUDSD"] == 3 and row["NACCTMCI"] in (1, 2):
            return "aMCI"
        return "normal" if row["NACCUDSD"] == 1 else "other_impairment"

    visits = []
    for person in sorted({row["NACCID"] for row in rows}):
        own, education = sorted((row for row in rows if row["NACCID"] == person), key=lambda row: row["NACCFDYS"]), None
        for row in own:
            education = education if row["EDUC"] == 99 else row["EDUC"]
            trails = row["TRAILB"] if 0 <= row["TRAILB"] <= 300 else None
            visits.append(
                (person, pytest.approx((row["NACCFDYS"] - own[0]["NACCFDYS"]) / 365.25), status(row), trails, education)
            )
    return visits


@settings(max_examples=15)
@given(ROWS)
def test_the_queries_agree_with_a_slow_oracle(rows):
    rows = list({(row["NACCID"], row["NACCFDYS"]): row for row in rows}.values())
    visits = dementia_kit.build_cohort(pl.DataFrame(rows + rows[:1]), source="uds").visits
    assert visits.select("person", "years", "status", "TRAILB", "EDUC").rows() == oracle(rows)


@pytest.mark.parametrize("name", ["fold", "model", "p_mci", "volume_lo"])
def test_a_name_that_would_clash_in_the_output_is_refused_at_the_start(name):
    with pytest.raises(ValueError, match=f"the name {name} is taken"):
        source(variables={"volume": {"forecast": True}, name: {"column": "MMSE", "forecast": True}})


def test_each_step_counts_whom_it_leaves_out():
    table = clinic(30)
    steps = cohort_of(pl.concat([table, table.head(2)]), keep=[{"sql": "age >= 72", "reason": "under 72"}]).attrition()
    assert steps["visits left out"].to_list() == [None, 0, 2, 0, (table["age"] < 72).sum()]
    assert steps["people"][-1] == table.filter(pl.col("age") >= 72)["id"].n_unique()


def test_the_cohort_as_of_a_day_is_the_cohort_of_the_file_as_it_stood_then():
    table, day = clinic(60), date(2010, 6, 1)
    then = table.filter(pl.col("seen") <= day).with_columns(
        died=pl.col("died") * (pl.col("ended") <= day), ended=pl.col("ended").clip(upper_bound=day)
    )
    cut, expected = as_of(cohort_of(table), day), cohort_of(then)
    assert cut.visits.equals(expected.visits) and cut.people["died"].equals(expected.people["died"])
    assert cut.people["followed"].to_list() == pytest.approx(expected.people["followed"].to_list())


def test_a_grid_keeps_the_nearer_of_two_visits_and_leaves_a_skipped_year_empty():
    raw = pl.DataFrame(
        {
            "patient_id": "a",
            "year": [0.0, 0.7, 1.1, 2.9, 5],
            "age": [70.0, 70.7, 71.1, 72.9, 75],
            "K_MMSE": [29, 28, 27, 25, 20],
        }
    )
    visits = on_grid(dementia_kit.build_cohort(raw, source="smc"), 4).visits
    assert visits.select("years", "age", "K_MMSE").rows() == [(0, 70, 29), (1, 71, 27), (2, 72, None), (3, 73, 25)]


def test_lius_selection_keeps_only_people_who_stay_normal_or_go_on_to_ad(uds_file, cohort):
    everyone = dementia_kit.build_cohort(uds_file)
    selected = under_preset(everyone, "liu2025")
    assert selected.levels == ("normal", "aMCI", "AD") and 100 < selected.people.height < everyone.people.height
    assert selected.visits["age"].min() > 65
    for course in selected.visits.group_by("person").agg("status")["status"].to_list():
        assert course == sorted(course, key=selected.levels.index) and (course[-1] == "AD" or set(course) == {"normal"})
    with pytest.raises(InputError, match="needs the statuses aMCI, AD"):
        under_preset(cohort, "liu2025")
