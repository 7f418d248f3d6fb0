"""A run's scores in the terminal."""

lazy import polars as pl

from dementia_kit.cli.terminal import say, show
lazy from dementia_kit.reports.numbers import STATUS_METRICS, VALUE_METRICS, side_by_side
lazy from dementia_kit.studies.results import Run

_MOST_IN_FULL = 6  # variables


def show_run(run: Run) -> None:
    facts, scores = run.facts, run.scores.filter(pl.col("by").is_in(["all", "horizon", "origin"]))
    mark, full = (
        " (simulated data)" * facts.simulated,
        facts.targets[: _MOST_IN_FULL if len(facts.targets) <= _MOST_IN_FULL else 1],
    )
    if run.has_status:
        title = (
            f"Status{mark}, with 95% intervals. "
            f"All and each horizon leave out people already at {' or '.join(facts.onset)}."
        )
        show(side_by_side(scores.filter(target="status"), STATUS_METRICS), title)
    for name in full:
        show(side_by_side(scores.filter(target=name), VALUE_METRICS), f"{facts.named(name)}{mark}")
    if rest := {name: facts.named(name) for name in facts.targets if name not in full}:
        pooled = side_by_side(scores.filter(pl.col("target").is_in(rest), by="all"), VALUE_METRICS, rest).drop(
            "Forecasts", strict=False
        )
        show(pooled, f"Other variables{mark}, over all horizons. metrics.json has each horizon and status.")
    for caution in facts.cautions:
        say(f"Caution: {caution}")
    say(f"The report is {run.folder}/report.html")
