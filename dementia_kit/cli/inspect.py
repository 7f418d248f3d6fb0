from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import say, show
from dementia_kit.sources.description import Reading


@click.command("inspect")
@click.argument("table", metavar="FILE", type=options.PATH)
@options.output("Write the draft to this TOML file.")
@options.flags_of(Reading)
def command(**given: Any) -> None:
    """Show what a file holds, with likely missing codes and columns that may tell the future, and draft its source."""
    found = dementia_kit.inspect(**given)
    show(found.columns, f"{given['table']}")
    say(
        f"Wrote a draft to {given['output']}. Read it, then pass it to `dkit build-cohort` as --source."
        if given["output"]
        else found.draft
    )
