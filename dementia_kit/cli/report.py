from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import say


@click.command("report")
@click.argument("run", type=options.PATH)
@options.output("A new folder for the run with its report. By default, its own.")
def command(**given: Any) -> None:
    """Draw a run's report again, with no training."""
    say(f"The report is {dementia_kit.report(**given).folder}/report.html")
