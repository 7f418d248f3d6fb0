from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import show
lazy from dementia_kit.reports.numbers import gains


@click.command("compare")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=options.PATH)
@options.output("Also write every difference, by horizon and status: .csv, .parquet or .xlsx.")
def command(**given: Any) -> None:
    """Show each run's paired gain over the first. The runs must share their people and folds."""
    scores = dementia_kit.compare(**given)
    show(
        gains(scores),
        f"Gain over {scores['model'][0]}{' (simulated data)' * ('data' in scores)}, "
        "with paired 95% intervals. Positive is better.",
    )
