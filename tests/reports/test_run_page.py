import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from dcurves import dca
from sklearn import metrics

import dementia_kit
from dementia_kit.reports import privacy
from tests.making import QUICK, clinic, cohort_of

SCRIPT = "<script>alert(1)</script>"
SECTIONS = [
    "The answer",
    "People",
    "Status",
    "Scores and measures",
    "Risks",
    "Subgroups",
    "What drives the forecast",
    "Methods",
    "TRIPOD+AI checklist",
]


def table(run, name):
    return pl.read_csv(run.folder / "tables" / f"{name}.csv", infer_schema_length=None)


def test_the_report_opens_offline_with_every_section_and_saves_each_figure(run, opened):
    text = opened(run.folder / "report.html")
    assert all(f"\n{title}\n" in text for title in SECTIONS) and "the model beats" in text
    assert (
        len(list((run.folder / "figures").glob("*.svg")))
        == (run.folder / "report.html").read_text().count("<figure>")
        >= 10
    )


@pytest.mark.parametrize("name", ["paquid", "oasis2", "uds"])
def test_reports_of_other_cohorts_open_offline(name, data, uds_file, tmp_path, opened):
    cohort = dementia_kit.build_cohort(uds_file if name == "uds" else data / f"{name}.csv")
    dementia_kit.run(cohort, tmp_path / "run", model="glm", folds=2, **QUICK)
    text = opened(tmp_path / "run" / "report.html")
    assert "\nRisks\n" not in text and "\nSubgroups\n" in text and ("Simulated data" in text) == (name == "uds")


def test_the_reports_figures_equal_those_from_the_predictions_with_scikit_learn(run):
    pairs = pd.read_parquet(run.folder / "predictions.parquet").query("model == 'blend' and 1.5 < years_ahead <= 3.5")
    status, values = pairs[pairs.at_risk], pairs.dropna(subset="MMSE_observed")
    levels = sorted(run.facts.levels)
    chances, weights = (
        status[[f"p_{level}" for level in levels]],
        [{"sample_weight": 1 / own.groupby("person").person.transform("size")} for own in (status, values)],
    )
    expected = {
        ("status", "auc"): metrics.roc_auc_score(pd.get_dummies(status.status)[levels], chances, **weights[0]),
        ("status", "log_loss"): metrics.log_loss(status.status, chances, **weights[0]),
        ("MMSE", "mae"): metrics.mean_absolute_error(values.MMSE_observed, values.MMSE, **weights[1]),
        ("MMSE", "r2"): metrics.r2_score(values.MMSE_observed, values.MMSE, **weights[1]),
    }
    shown = pl.concat([table(run, "status"), table(run, "variables")]).filter(model="blend", group="1.5-3.5")
    assert {key: shown.filter(target=key[0], metric=key[1])["value"].item() for key in expected} == pytest.approx(
        expected
    )
    assert f"{expected['status', 'auc']:.3f}" in (run.folder / "report.html").read_text()
    curve, each = table(run, "decision_curves").filter(horizon="1.5-3.5 years"), status.drop_duplicates("person")
    theirs = dca(
        each.assign(happened=(each.status == "dementia") * 1)[["happened", "p_dementia"]].reset_index(drop=True),
        "happened",
        ["p_dementia"],
        thresholds=curve["threshold"].to_list(),
    )
    assert curve["model"].to_list() == pytest.approx(theirs[theirs.model == "p_dementia"].net_benefit.tolist())


def test_nothing_but_the_private_results_holds_an_id_or_a_date(run, cohort):
    shared = [
        run.folder / "report.html",
        *(path for name in ("model", "tables", "figures") for path in (run.folder / name).iterdir()),
    ]
    text = b"".join(path.read_bytes() for path in shared).decode(errors="ignore")
    assert not [person for person in cohort.people["person"] if person in text] and not re.search(
        r"20[01]\d-\d\d-\d\d", text
    )


def test_every_count_is_hidden_or_rounded(run):
    counts = [
        table(run, path.stem).select(pl.col("^(?i)(people|visits|forecasts).*$"))
        for path in (run.folder / "tables").iterdir()
    ]
    cells = {str(cell).replace(",", "") for frame in counts for column in frame for cell in column.drop_nulls()} - {
        "",
        "<10",
    }
    assert len(cells) > 20 and all(int(cell) >= 10 and int(cell) % 5 == 0 for cell in cells)


def test_a_small_count_cannot_be_had_by_subtraction():
    for total in range(40, 60):
        seen = {}
        for whole, small in np.ndindex(total + 6, 10):
            seen.setdefault((privacy.shown(whole), privacy.share(whole - small, whole)), set()).add(small)
        assert len(seen[privacy.shown(total), privacy.share(total - 3, total)]) == 10


def test_a_name_that_looks_like_markup_or_a_formula_shows_as_text(tmp_path, opened):
    rows = clinic(120).with_columns(
        pl.col("dx").replace("dementia", SCRIPT), pl.col("job").replace("clerk", "=$x^{2$"), alias="id"
    )
    variables = {
        SCRIPT: {"column": "volume", "forecast": True},
        "job": {"kind": "category", "static": True},
        "alias": {"kind": "category", "static": True},
    }
    cohort = cohort_of(
        rows,
        variables=variables,
        status={"column": "dx", "levels": ["normal", "mci", SCRIPT]},
        title=SCRIPT,
        subgroups=["job", "alias"],
    )
    run = dementia_kit.run(cohort, tmp_path / "run", model="glm", folds=2, **QUICK)
    assert opened(run.folder / "report.html").count(SCRIPT) > 5
    for path in (run.folder / "report.html", *(run.folder / "figures").iterdir(), run.folder / "model" / "model.json"):
        assert "P000" not in path.read_text() and ("<script" not in path.read_text() or path.suffix == ".json")
    assert not any(re.search(r'(^|,)"?=', path.read_text(), re.MULTILINE) for path in (run.folder / "tables").iterdir())


def test_a_report_is_drawn_again_from_the_stored_results_alone(run, dkit):
    shutil.copytree(run.folder, "run")
    Path("run/report.html").unlink()
    dkit("report run")
    assert Path("run/report.html").read_text() == (run.folder / "report.html").read_text()
    assert dementia_kit.Forecaster.load("run").training == run.model.training


def test_a_persons_page_shows_their_forecast_and_says_what_it_is_for(run, dkit, opened):
    new = clinic(5, seed=2)
    new.write_csv("new.csv")
    dkit(f"predict {run.folder} new.csv --person {new['id'][0]} -o person.html")
    text = opened(Path("person.html"))
    assert (
        "not for diagnosis" in text and "What moved it" in text and new["id"][0] in text and new["id"][-1] not in text
    )
