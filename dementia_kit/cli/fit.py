from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import say


@click.command("fit")
@options.cohort
@options.output("The model's folder.", required=True)
@options.model_options()
def command(**given: Any) -> None:
    """Fit a model on everyone in a cohort, without cross-validating it."""
    model = dementia_kit.fit(**given)
    say(f"Wrote {model.recipe.label}, fitted on {model.training.people:,} people, to {given['output']}")
