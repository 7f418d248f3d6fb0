import polars as pl
import pytest

import dementia_kit
from dementia_kit.registry import registry
from dementia_kit.studies import experiment, liu2025

SMALL = {"folds": 2, "repeats": 1, "workers": 1}


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    """Every fit takes one epoch, one split and few trees."""
    plan = experiment.plan_study

    def brief(cohort, options):
        own = (
            {"network.epochs": 1}
            if options.keys() & {"preset", "imputer"}
            else {"boosted.rounds": 3, "mlp.epochs": 1, "risks.epochs": 1}
        )
        return plan(
            cohort,
            {**options, "unchecked": True, "settings": {"fitting.splits": 1, **own, **options.get("settings", {})}},
        )

    monkeypatch.setattr(experiment, "plan_study", brief)


def test_lius_examples_are_the_last_visit_and_the_last_with_amci_from_three_years_before():
    visits = {"a": {0: "normal", 1: "normal", 3.5: "aMCI", 5: "AD"}, "b": {0: "AD", 2: "AD"}, "c": {0: "AD", 11: "AD"}}
    pairs = [
        ("m", 0, person, float(start), float(end - start), own[end])
        for person, own in visits.items()
        for start in own
        for end in own
        if end > start
    ]
    columns = ["model", "fold", "person", "origin_years", "years_ahead", "status"]
    found = liu2025.examples(pl.DataFrame(pairs, columns, orient="row"))
    assert found.rows() == [("m", 0, "a", 0, 3.5, "aMCI"), ("m", 0, "a", 1, 4, "AD")]


def test_liu2025_gives_its_tables_and_marks_each_as_simulated(tmp_path, opened):
    page = dementia_kit.replicate("liu2025", output=tmp_path / "liu", people=200, **SMALL)
    assert {"table_1", "table_3", "confusion", "right_defaults", "published"} <= page.tables.keys()
    assert page.tables["table_3"]["model"].n_unique() == 5
    for path in (tmp_path / "liu" / "tables").iterdir():
        assert ("simulated" in path.read_text()) == (path.stem != "published")
    text = opened(tmp_path / "liu" / "report.html")
    assert "NACCFAM" in text and "81.65%" in text


def test_jung2024_gives_its_tables_with_every_installed_comparator(tmp_path, opened):
    page = dementia_kit.replicate("jung2024", output=tmp_path / "jung", people=80, **SMALL)
    assert {
        "baseline",
        "one_step",
        "from_origin",
        "courses",
        "relative_change",
        "one_brain",
        "amyloid_svm",
        "right_defaults",
    } <= page.tables.keys()
    assert ("SAITS" in page.tables["one_step"]["model"]) == ("saits" in registry().names("imputer"))
    assert "Left out" not in opened(tmp_path / "jung" / "report.html")


@pytest.mark.parametrize(("name", "regions"), [("oasis2", True), ("paquid", False)])
def test_jung2024_names_what_a_real_cohort_has_no_data_for_and_how_to_add_comparators(data, monkeypatch, name, regions):
    monkeypatch.setattr(
        registry(), "entries", [entry for entry in registry().entries if entry.package == "dementia-kit"]
    )
    page = dementia_kit.replicate("jung2024", dementia_kit.build_cohort(data / f"{name}.csv"), **SMALL)
    assert "from_origin" in page.tables and ("relative_change" in page.tables) == regions
    assert (
        "the amyloid SVM" in page.html()
        and "pip install ./plugins/comparators" in page.html()
        and "Simulated" not in page.html()
    )


def test_the_published_sizes_first_say_how_long_they_will_take(dkit, monkeypatch):
    def stop(*_):
        raise dementia_kit.InputError("stopped before fitting")

    monkeypatch.setattr(experiment, "fit_many", stop)
    assert "this will take up to about" in dkit("replicate jung2024 --full --people 60 --workers 1", status=2)
