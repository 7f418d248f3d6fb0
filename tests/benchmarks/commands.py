"""Whole commands, as processes and through the Python API."""

import sys
from functools import cache, partial

import numpy as np

import dementia_kit
from tests.benchmarks.measuring import SHARED, process, row, seconds

PAQUID = SHARED / "data" / "paquid.csv"


@cache
def uds(folder, people):
    process("dkit", "simulate", "uds", "--people", people, "-o", f"uds-{people}.csv", folder=folder)
    return folder / f"uds-{people}.csv"


def build(folder):
    timed, large = partial(process, folder=folder), uds(folder, 45_000)
    row("Process", "Seconds", "MiB")
    row("import torch", *timed(sys.executable, "-c", "import torch", repeats=5))
    row("dkit --help", *timed("dkit", "--help", repeats=5))
    row("dkit build-cohort, PAQUID", *timed("dkit", "build-cohort", PAQUID, repeats=5))
    sides = {
        "pandas.read_csv, large": (sys.executable, "-c", f"import pandas; pandas.read_csv('{large}')"),
        "dkit build-cohort, large": ("dkit", "build-cohort", large),
    }
    turns = [[timed(*words) for words in sides.values()] for _ in range(9)]  # in turn, since machines drift
    for name, medians in zip(sides, np.median(turns, axis=0), strict=True):
        row(name, *medians)


def _through_the_command_line(folder, raw):
    steps = {
        "inspect": [raw],
        "build-cohort": [raw],
        "fit": ["-o", "model"],
        "predict": ["model", raw, "--horizon", "1,3,5", "-o", "forecasts.csv"],
        "impute": ["model", raw, "-o", "filled.parquet"],
        "run": ["-o", "run"],
        "report": ["run"],
    }
    for name, words in steps.items():
        row(raw.name, f"dkit {name}", *process("dkit", name, *words, folder=folder))
    row(raw.name, "report.html, MB", (folder / "run" / "report.html").stat().st_size / 1e6)
    cohort, model = dementia_kit.Cohort.load(folder / "cohort"), dementia_kit.Forecaster.load(folder / "model")
    calls = {
        "build_cohort": partial(dementia_kit.build_cohort, raw),
        "predict": partial(dementia_kit.predict, model, cohort, horizon=[1, 3, 5]),
        "impute": partial(dementia_kit.impute, model, cohort),
        "export": partial(dementia_kit.export, cohort),
    }
    for name, call in calls.items():
        row(raw.name, f"{name}()", seconds(call))
    return cohort


def small(folder):
    row("Input", "Work", "Seconds", "MiB")
    row("", "dkit demo", *process("dkit", "demo", folder=folder))
    cohort = _through_the_command_line(folder, PAQUID)
    row(PAQUID.name, "fit()", seconds(partial(dementia_kit.fit, cohort)))
    words = "dkit run --imputer linear --encoder lstm -o network".split()  # noqa: SIM905
    row(PAQUID.name, " ".join(words[:-2]), *process(*words, folder=folder))


def medium(folder):
    row("Input", "Work", "Seconds", "MiB")
    _through_the_command_line(folder, uds(folder, 4500))


def large(folder):
    row("Input", "Work", "Seconds", "MiB")
    _through_the_command_line(folder, uds(folder, 45_000))


def replications(folder):
    row("Work", "Seconds", "MiB")
    for paper in ("liu2025", "jung2024"):
        row(f"dkit replicate {paper}", *process("dkit", "replicate", paper, folder=folder))


def scale(folder):
    """Ten times the people of `large`."""
    row("Input", "Work", "Seconds", "MiB")
    raw = uds(folder, 450_000)
    row(raw.name, "dkit build-cohort", *process("dkit", "build-cohort", raw, folder=folder))
    row(raw.name, "dkit fit", *process("dkit", "fit", "-o", "model", folder=folder))
