import errno
import json
import os
from pathlib import Path

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

import dementia_kit
from dementia_kit import Cohort, Forecaster, InputError, Run, outputs
from dementia_kit.models.migrations import FORMAT
from dementia_kit.sources.description import Reading
from dementia_kit.sources.queries import read_queries

IDS = ["=1+1", "+SUM(A1)", "@cmd", "-2+3", "'=x", "{=A1}", "007", "-7"]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_nothing_that_dkit_did_not_write_is_overwritten(dkit, files):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    assert "notes.txt" in dkit("build-cohort visits.csv --source source.toml -o mine", status=2)
    assert "did not write" in dkit("simulate smc -o visits.csv", status=2)
    assert Path("mine/notes.txt").read_text() == "keep"


def test_a_model_never_takes_the_place_of_a_cohort(dkit, files):
    dkit("build-cohort visits.csv --source source.toml")
    dkit("build-cohort visits.csv --source source.toml")
    assert "another kind" in dkit("fit -o cohort", status=2)


def test_a_full_disk_gives_a_clear_error_and_leaves_earlier_output_whole(dkit, files, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    dkit("build-cohort visits.csv --source source.toml")
    dkit("fit --model carry-forward --workers 1 -o model")
    before = contents(".")
    monkeypatch.setattr(outputs, "write_json", full)
    assert "No space left" in dkit("build-cohort visits.csv --source source.toml", status=2)
    assert "No space left" in dkit("fit --model mixed-model --workers 1 -o model", status=2)
    assert contents(".") == before


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_text_never_becomes_a_formula_and_reads_back_the_same(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    outputs.write_table(pl.DataFrame({"person": IDS, "years_ahead": 1.0}), path)
    assert read_queries(path, Reading(), pl.Series(IDS))["person"].to_list() == IDS
    if suffix == ".csv":
        assert [line[0] for line in path.read_text().splitlines()[1:6]] == ["'"] * 5
    if suffix == ".xlsx":
        assert [
            row[0]
            for row in CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]
        ] == IDS


@pytest.mark.parametrize(
    ("kind", "name", "part"), [(Cohort, "cohort", "visits.parquet"), (Forecaster, "model", "arrays.safetensors")]
)
def test_a_damaged_or_newer_folder_is_refused_by_name(run, cohort, tmp_path, kind, name, part):
    folder = tmp_path / "stored"
    (cohort if kind is Cohort else run.model).save(folder)
    manifest = folder / f"{name}.json"
    (folder / part).write_bytes(b"cut short")
    with pytest.raises(InputError, match=f"stored is damaged: {part}"):
        kind.load(folder)
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match=r"stored is a .* of format 99"):
        kind.load(folder)
    manifest.write_text("{")
    with pytest.raises(InputError, match="damaged"):
        kind.load(folder)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_what_each_format_stored_still_opens(version):
    stored = Path(__file__).parent / "stored" / f"format-{version}"
    cohort, run = Cohort.load(stored / "cohort"), Run.load(stored / "run")
    assert run.facts.cohort == cohort.digest and "The answer" in run._repr_html_()
    for name in ("run", "lstm", "decay-gru"):
        then = pl.read_parquet(stored / f"{name}.parquet")
        now = dementia_kit.predict(stored / name, cohort, horizon=2)
        assert now.columns == then.columns
        assert now.select(pl.col(pl.Float64)).to_numpy() == pytest.approx(
            then.select(pl.col(pl.Float64)).to_numpy(), abs=1e-3
        )
