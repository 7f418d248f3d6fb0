from datetime import datetime
from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.scores import show_run


@click.command("run")
@options.cohort
@options.output("The run's folder. By default, one under runs/ that is named for the model and its settings.")
@options.folds
@click.option(
    "--split",
    type=click.Choice(["people", "site", "time"]),
    default="people",
    show_default=True,
    help="What is held out.",
)
@click.option(
    "--cut",
    type=click.DateTime(["%Y-%m-%d"]),
    help="The last day that a split by time trains on. By default, 70% of people have entered.",
)
@click.option(
    "--tune",
    type=click.IntRange(0),
    is_flag=False,
    flag_value=20,
    default=0,
    metavar="[TRIALS]",
    help="Tune inside each fold's training people, by default in 20 trials.",
)
@options.model_options()
def command(cut: datetime | None, **given: Any) -> None:
    """Cross-validate a model beside the baselines, fit the final model and write the report.

    If it is interrupted, the same command goes on from the fits that were finished.
    """
    show_run(dementia_kit.run(**given, cut=cut.date() if cut else None, under="runs"))
