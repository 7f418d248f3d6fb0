import subprocess
import sys
from pathlib import Path

import dementia_kit
from dementia_kit.cli import main
from schemas.generate import schemas

ROOT = Path(__file__).parents[1]


def test_the_schemas_are_not_stale():
    assert {path.name: path.read_text() for path in (ROOT / "schemas").glob("*.json")} == schemas(), (
        "run nox -s schemas"
    )


def test_each_command_has_a_function_of_its_name():
    for name in main.list_commands(None):
        assert main.get_command(None, name).name == name
        assert getattr(dementia_kit, name.replace("-", "_")).__doc__


def test_a_default_fit_leaves_torch_and_lightgbm_to_its_workers(dkit, files):
    dkit("build-cohort visits.csv --source source.toml")
    script = """
import sys, dementia_kit
dementia_kit.fit("cohort", "model", workers=2, settings={"fitting.splits": 2})
sys.exit("torch" in sys.modules or "lightgbm" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert Path("model/model.json").exists()


def test_help_and_building_a_cohort_never_import_torch(files):
    script = """
import sys
from dementia_kit.cli import main
for words in ["--help", "run --help", "build-cohort visits.csv --source source.toml", "inspect visits.csv"]:
    main(words.split(), standalone_mode=False)
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert Path("cohort/visits.parquet").exists()
