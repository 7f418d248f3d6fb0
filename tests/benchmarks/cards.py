"""A GPU beside the same machine's processor."""

from functools import partial

import dementia_kit
from dementia_kit.models.devices import has_bfloat16
from tests.benchmarks.commands import uds
from tests.benchmarks.measuring import DEVICE, row, seconds
from tests.benchmarks.networks import JUNG, PAPER, QUADRATIC, model_of, our_way, panels, targets_a_second


def precision(folder):
    """Training at the published sizes."""
    if not has_bfloat16(DEVICE):
        raise SystemExit("This hardware only emulates bfloat16, which takes ten times as long as float32.")
    row("Targets a second", "float32", "bfloat16")
    for imputer, encoder, sizes, people in (
        ("linear", "lstm", PAPER, 10_000),
        ("decay", "decay-gru", JUNG, 2500),
        ("quadratic", "lstm", QUADRATIC, 2500 if DEVICE == "cuda" else 100),
    ):
        train = panels(folder)[0].sample(people)
        pupils = (
            model_of(imputer, encoder, **sizes, **{"network.precision": name}).pupil(train, train, 0)
            for name in ("float32", "bfloat16")
        )
        row(f"{imputer}+{encoder}", *(round(targets_a_second(our_way(pupil), pupil.batches)) for pupil in pupils))


def card(folder):
    """`fit()` with default settings. The workers have started, and have used each device, before any is timed."""
    devices = ("cpu", DEVICE)
    cohorts = {people: dementia_kit.build_cohort(uds(folder, people)) for people in (500, 12_000)}
    for device in devices:
        dementia_kit.fit(cohorts[500], device=device, workers=2, settings={"fitting.splits": 2})
    row("Seconds to fit", "People", *devices)
    for name, options in (("blend", {}), ("linear+lstm", {"imputer": "linear", "encoder": "lstm"})):
        for people, cohort in cohorts.items():
            fit = partial(dementia_kit.fit, cohort, workers=2, **options)
            row(name, people, *(seconds(partial(fit, device=device)) for device in devices))
