from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import say, show


@click.command("tune")
@options.cohort
@options.output("The best settings, as a file for --config.", "tuned.toml")
@click.option("--trials", type=int, default=20, show_default=True, help="Settings to try. The first are those given.")
@options.model_options()
def command(**given: Any) -> None:
    """Search a model's settings.

    A [search.PART] table in --config says which, and `--preset jung2024` has that paper's grid.
    """
    show(dementia_kit.tune(**given).trials, "Loss on validation people")
    say(
        f"Wrote the best to {given['output']}. Scoring them on this cohort flatters them: "
        "use `dkit run --tune` for that."
    )
