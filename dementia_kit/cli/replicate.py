from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import say


@click.command("replicate")
@click.argument("paper", type=click.Choice(["liu2025", "jung2024"], case_sensitive=False))
@click.argument("cohort", type=options.PATH, required=False)
@options.output("The folder for the page and its tables. By default, runs/PAPER.")
@click.option("--full", is_flag=True, help="Use the published sizes, and first say how long that will take.")
@click.option("--people", type=int, help="How many to simulate, where no cohort is given.")
@click.option("--folds", type=int, help="By default, the paper's.")
@click.option("--repeats", type=click.IntRange(1), help="Of the folds. By default, the paper's.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the simulation, the folds and training."
)
@options.compute_options()
def command(**given: Any) -> None:
    """Repeat a paper's whole experiment, on a cohort or on simulated people, beside the right defaults."""
    given["output"] = given["output"] or f"runs/{given['paper']}"
    dementia_kit.replicate(**given)
    say(f"The report is {given['output']}/report.html")
