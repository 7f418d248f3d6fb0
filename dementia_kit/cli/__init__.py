"""The `dkit` command. Each subcommand is a file, imported only when it is used."""

import gc
from importlib import import_module
from typing import Any

import click

from dementia_kit.errors import InputError
lazy from dementia_kit.cli.terminal import attached

_COMMANDS = {
    "demo": "Try it all on a simulated memory clinic.",
    "inspect": "Show what a file holds, and draft its description.",
    "build-cohort": "Turn raw tables into a checked cohort.",
    "run": "Cross-validate a model and write its report.",
    "fit": "Fit a model on everyone.",
    "predict": "Forecast for new people.",
    "impute": "Fill the gaps in a table.",
    "validate": "Score a fitted model on other people.",
    "compare": "Show paired differences between runs.",
    "tune": "Search a model's settings.",
    "report": "Draw a run's report again.",
    "export": "Write a cohort as flat rows, with folds.",
    "replicate": "Repeat a paper's experiment.",
    "simulate": "Write a made-up UDS or SMC file.",
    "plugins": "List and check the installed parts.",
}


class _Mistake(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command if cmd_name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        gc.set_threshold(100_000)  # importing torch would otherwise spend a second on looking for garbage
        try:
            with attached():
                return super().invoke(ctx)
        except InputError as error:
            raise _Mistake(str(error)) from None


@click.group("dkit", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="dementia-kit")
def main() -> None:
    """From a table of visits to a checked cohort, forecasts and an honest report."""
