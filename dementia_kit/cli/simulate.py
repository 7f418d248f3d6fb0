from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import say


@click.command("simulate")
@click.argument("source", type=click.Choice(["uds", "smc"], case_sensitive=False))
@options.output("The raw file: .csv, .parquet or .xlsx.", required=True)
@click.option("--people", type=int, default=657, show_default=True, help="How many to simulate.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same file.")
@click.option("--truth", type=options.PATH, help="Also write every scheduled visit's latent state here.")
@click.option("--wide", is_flag=True, help="smc: one row a person.")
@click.option("--diagnosis/--no-diagnosis", default=True, help="smc: whether there is a diagnosis column.")
@click.option(
    "--amyloid-effect",
    type=float,
    default=1.0,
    show_default=True,
    help="smc: the log of how much faster amyloid-positive people decline.",
)
def command(**given: Any) -> None:
    """Write a file of made-up people in a source's real layout."""
    say(f"Wrote {given['people']:,} simulated people to {dementia_kit.simulate(**given)}")
