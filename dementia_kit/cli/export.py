from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import say


@click.command("export")
@options.cohort
@options.output("The rows: .csv, .parquet or .xlsx.", required=True)
@options.features
@options.folds
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the folds.")
def command(**given: Any) -> None:
    """Write one flat row for each visit and later visit, with the folds of `dkit run`, for scikit-learn or R."""
    say(f"Wrote {dementia_kit.export(**given).height:,} rows to {given['output']}")
