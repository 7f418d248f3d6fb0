from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import say


@click.command("impute")
@click.argument("model", type=options.PATH)
@click.argument("table", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
@options.output("The filled table: .csv, .parquet or .xlsx.", required=True)
@options.device
@options.file_options
def command(**given: Any) -> None:
    """Write a raw file's visits with their gaps filled, and which cells were."""
    say(f"Wrote {dementia_kit.impute(**given).height:,} visits to {given['output']}")
