from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.scores import show_run
from dementia_kit.cli.terminal import show


@click.command("validate")
@click.argument("model", type=options.PATH)
@click.argument("cohort", type=options.PATH)
@click.option(
    "--map",
    "mapping",
    metavar="COHORT=MODEL",
    multiple=True,
    callback=options.pairs,
    help="A variable that the model knows by another name.",
)
@click.option(
    "--map-status",
    "statuses",
    metavar="COHORT=MODEL",
    multiple=True,
    callback=options.pairs,
    help="A status that the model knows by another name.",
)
@click.option(
    "--recalibrate",
    is_flag=True,
    help="Fit the probabilities and intervals anew on these people, and score them out of fold.",
)
@options.output("The run's folder.", "runs/validation")
@options.device
def command(**given: Any) -> None:
    """Score a fitted model on another cohort, and show which inputs are absent or shifted."""
    run = dementia_kit.validate(**given)
    show(
        run.tables["shift"], "Inputs here and in training. One with no people is absent. The shift is in training SDs."
    )
    show_run(run)
