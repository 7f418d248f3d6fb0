import click

import dementia_kit
from dementia_kit.cli.terminal import show


@click.command("plugins")
@click.option("--check", metavar="NAME", help="Hold the parts of this name, or of this package, to their contract.")
def command(check: str | None) -> None:
    """List each part, its package and its settings."""
    show(
        dementia_kit.plugins(check),
        "These parts keep their contract."
        if check
        else "Installed parts. Change a setting with --set NAME.SETTING=VALUE.",
    )
