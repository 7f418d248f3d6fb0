import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import psutil
import pytest
from distributed import LocalCluster

import dementia_kit
from dementia_kit import InputError, Run, progress
from dementia_kit.models import fitting
from dementia_kit.models.compute import Compute
from dementia_kit.models.pool import Job, Pool
from dementia_kit.studies.options import plan_study
from dementia_kit.studies.splitting import split_people
from tests.making import QUICK, clinic, cohort_of


def test_one_worker_two_workers_and_a_cluster_give_the_same_forecasts():
    table = clinic(50)

    def forecasts(rows, **compute):
        model = dementia_kit.fit(cohort_of(rows), settings={"fitting.splits": 2}, **compute)
        return dementia_kit.predict(model, table, horizon=2)

    alone = forecasts(table, workers=1)
    assert alone.equals(forecasts(table.reverse(), workers=2))
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        assert alone.equals(forecasts(table, cluster=cluster.scheduler_address))
        assert cluster.scheduler.n_tasks >= 2


def test_a_killed_run_goes_on_from_its_finished_fits_to_the_same_result(dkit, files):
    command = "run --encoder gru --folds 2 --workers 1 --set network.epochs=8 --set fitting.splits=3 -o"
    dkit("build-cohort visits.csv --source source.toml")
    with subprocess.Popen([Path(sys.executable).with_name("dkit"), *command.split(), "resumed"]) as process:
        while process.poll() is None and len(list(Path().glob(".dkit-resume-*/[0-9a-f]*/checkpoint.json"))) < 2:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL and not Path("resumed").exists()
    assert "Resumed" in dkit(f"{command} resumed") and "Resumed" not in dkit(f"{command} whole")
    assert Run.load("resumed").predictions.equals(Run.load("whole").predictions)
    assert not list(Path().glob(".dkit-resume-*"))


def test_changed_data_or_settings_never_reuse_a_finished_fit(tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(fitting._Plan, "finish", interrupted)
    table, kept = clinic(30), []
    for rows, seed in ((table, 0), (table, 0), (table, 1), (table.head(-1), 0)):
        with pytest.raises(KeyboardInterrupt):
            dementia_kit.fit(cohort_of(rows), tmp_path / "model", model="carry-forward", seed=seed, **QUICK)
        kept.append(len(list(tmp_path.glob(".dkit-resume-*/*/checkpoint.json"))))
    assert kept == [2, 2, 4, 6]


def test_stacked_folds_are_the_same_with_any_workers_and_follow_their_own_people(tmp_path):
    cohort = dementia_kit.build_cohort(dementia_kit.simulate("smc", tmp_path / "smc.csv", people=120))
    study = plan_study(cohort, {"preset": "jung2024", "settings": {"network.epochs": 2, "fitting.splits": 3}})
    split = split_people(study.cohort, 3)
    fits = [(study.recipe, partial(split.training, fold)) for fold in range(3)]
    assert len(list(fitting._jobs([fitting._Plan.of(recipe, pick(study.cohort)) for recipe, pick in fits], "cpu"))) == 2

    def forecasts(fits, workers):
        model = fitting.fit_many(study.cohort, fits, Pool(Compute(workers=workers)))[-1]
        return dementia_kit.predict(model, cohort, horizon=2).select(pl.col(pl.Float64)).to_numpy()

    together = forecasts(fits, 1)
    assert (together == forecasts(fits, 2)).all()
    assert together == pytest.approx(forecasts(fits[-1:], 1), rel=1e-2)


def test_the_time_left_goes_by_rounds_of_workers():
    steps = []

    @contextmanager
    def display(label, total):
        steps.append(total)
        yield steps.append

    token = progress.display.set(display)
    assert Pool(Compute(workers=2)).run("Adding", [Job(abs, (-number,)) for number in range(5)], 5) == [0, 1, 2, 3, 4]
    progress.display.reset(token)
    assert steps == [3, 1, 0, 1, 0, 1]


def test_a_lost_worker_is_a_clear_error():
    with pytest.raises(InputError, match="A worker was lost"):
        Pool(Compute(workers=2)).run("Dying", [Job(os._exit, (1,))] * 2, 2)


def test_work_that_cannot_fit_in_memory_is_refused_with_the_setting_that_would_fit(cohort, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2**30))
    with pytest.raises(InputError, match="Pass --workers 1"):
        dementia_kit.fit(cohort, workers=4)


def test_dismissed_workers_end_and_the_next_run_starts_new_ones():
    pool, jobs = Pool(Compute(workers=2)), [Job(os.getpid, (), torch=False)] * 2
    first = pool.run("Asking", jobs, 2)
    pool.dismiss()
    assert not any(map(psutil.pid_exists, first))
    assert os.getpid() not in pool.run("Asking", jobs, 2)
