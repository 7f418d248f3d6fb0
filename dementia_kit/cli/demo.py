from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.scores import show_run


@click.command("demo")
@options.output("The folder for the raw file, the cohort and the run.", "demo")
@click.option("--people", type=int, default=657, show_default=True, help="How many to simulate.")
@click.option("--diagnosis/--no-diagnosis", default=True, help="Whether the clinic records a diagnosis.")
@options.model_options()
def command(**given: Any) -> None:
    """Simulate a memory clinic's table, build its cohort, run it and write the report."""
    show_run(dementia_kit.demo(**given))
