"""Options that several commands share. Those of a pydantic model take their choices and help from it."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import BaseModel

from dementia_kit.sources.description import Reading, Repairs
lazy from dementia_kit.models.compute import Compute

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
PATH = click.Path(path_type=Path)


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def flags_of(*models: type[BaseModel]) -> Decorator:
    options = []
    for name, field in (item for model in models for item in model.model_fields.items()):
        kinds = [field.annotation, *get_args(field.annotation)]
        choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
        kind = click.Choice(choices, case_sensitive=False) if choices else int if int in kinds else str
        options.append(click.option(f"--{name.replace('_', '-')}", type=kind, help=field.description))
    return _together(*options)


def pairs(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    if wrong := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"expected {option.metavar}, found {wrong[0]!r}.")
    return {key.strip(): value.strip() for key, _, value in (text.partition("=") for text in texts)}


def _value(text: str) -> Any:
    """As TOML reads it or, failing that, as a word."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _settings(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    return {key: _value(text) for key, text in pairs(ctx, option, texts).items()}


def output(help: str, default: str | None = None, *, required: bool = False) -> Decorator:
    given: dict[str, Any] = {"default": default, "show_default": True} if default else {}
    return click.option("-o", "--output", type=PATH, required=required, help=help, **given)


def compute_options() -> Decorator:
    return flags_of(Compute)


def model_options() -> Decorator:
    return _together(
        click.option("--model", metavar="NAME", help="A registered model. By default, blend."),
        click.option("--imputer", metavar="NAME", help="Use a network with this imputer. Its default is linear."),
        click.option("--encoder", metavar="NAME", help="Use a network with this encoder. Its default is lstm."),
        click.option(
            "--head",
            "heads",
            metavar="NAME",
            multiple=True,
            help="A network's head. By default, all that have targets.",
        ),
        click.option("--preset", metavar="NAME", help="A paper's protocol: liu2025 or jung2024."),
        features,
        click.option("--seed", type=int, help="Of the folds and of training. By default, 0."),
        click.option(
            "--set",
            "settings",
            metavar="PART.SETTING=VALUE",
            multiple=True,
            callback=_settings,
            help="Change a setting. `dkit plugins` lists them.",
        ),
        click.option("--config", type=PATH, help="A TOML file of model options."),
        click.option("--unchecked", is_flag=True, help="Use a plugin's parts without checking their contract first."),
        compute_options(),
    )


cohort = click.argument("cohort", type=PATH, default="cohort")
features = click.option(
    "--features", metavar="SET|A,B,C", help="The inputs: a feature set of the source, or variables."
)
folds = click.option("--folds", type=int, default=5, show_default=True, help="Folds of people.")
file_options = flags_of(Reading, Repairs)
device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda", "mps"]),
    default="cpu",
    show_default=True,
    help="Where networks forecast.",
)
