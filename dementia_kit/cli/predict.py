from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import say


def _horizons(ctx: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(word) for word in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"expected years such as 1,3,5, found {text!r}.") from None


@click.command("predict")
@click.argument("model", type=options.PATH)
@click.argument("table", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
@click.option("--horizon", metavar="1,3,5", callback=_horizons, help="Years after each person's last visit.")
@click.option("--at", type=options.PATH, help="A table of queries, with the columns person and years_ahead.")
@click.option("--person", metavar="ID", help="Only this person. An output that ends in .html is their page.")
@options.output("The forecasts: .csv, .parquet or .xlsx.", required=True)
@options.device
@options.file_options
def command(**given: Any) -> None:
    """Forecast from each person's last visit in a raw file, which is read with the model's own source."""
    forecasts = dementia_kit.predict(**given)
    say(f"Wrote {forecasts.height:,} forecast{'s' * (forecasts.height > 1)} to {given['output']}")
