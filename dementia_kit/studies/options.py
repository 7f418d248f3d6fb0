"""From the model options of any command to a checked recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.selecting import noted
from dementia_kit.errors import InputError, listed, unknown
from dementia_kit.models import contract
from dementia_kit.models.compute import Compute
from dementia_kit.models.recipe import Recipe
from dementia_kit.outputs import Location
from dementia_kit.progress import log
from dementia_kit.settings import checked, read_toml
from dementia_kit.sources.plan import Plan
from dementia_kit.studies.presets import Config, load_preset, under_preset

_OUR_PACKAGE = "dementia-kit"


class ComputeOptions(TypedDict, total=False):
    workers: int | None
    device: Literal["auto", "cpu", "cuda", "mps"]
    cluster: str | None


class ModelOptions(ComputeOptions, total=False):
    """The keywords of `fit`, `run` and `tune`. Each means what its flag means; `settings` is `--set`."""

    model: str | None
    imputer: str | None
    encoder: str | None
    heads: Sequence[str]
    preset: str | None
    features: str | Sequence[str] | None
    seed: int | None
    settings: Mapping[str, Any]
    config: Location | None
    unchecked: bool


@dataclass(frozen=True)
class Study:
    """What the options ask for."""

    cohort: Cohort
    recipe: Recipe
    search: dict[str, Any]
    compute: Compute


def compute_of(options: Mapping[str, Any]) -> Compute:
    return checked(
        Compute, {key: options[key] for key in Compute.model_fields if options.get(key) is not None}, "options"
    )


def _dotted(tables: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    return {f"{part}.{setting}": value for part, table in tables.items() for setting, value in table.items()}


def choose_variables(
    cohort: Cohort, features: str | Sequence[str] | None, preset: str | None
) -> tuple[list[str], list[str]]:
    """The inputs, and those of the features that tell the future. Only a preset has those among its inputs."""
    source = cohort.source
    if isinstance(features, str) and features not in source.features:
        features = [name.strip() for name in features.split(",")]
    if features is None or isinstance(features, str):
        names = list(source.features.get(features or "default", source.variables))
    else:
        names = [name for name in features if name not in ("age", "status")]  # always inputs
        for name in set(names) - set(source.variables):
            raise unknown("feature set or variable", name, [*source.features, *source.variables])
        if barred := [name for name in names if not source.variables[name].input]:
            raise InputError(f"The source marks {listed(barred)} as `input = false`. Leave it out of --features.")
    without = load_preset(preset).without if preset else ()
    names = [name for name, own in source.variables.items() if name in names and own.input and own.group not in without]
    leaks = [name for name in Plan(source).leaking() if name in names]
    return [name for name in names if preset or name not in leaks], leaks


def _layers(options: ModelOptions) -> list[Config]:
    """The preset's, the file's and the caller's options, weakest first."""
    given = {key: value for key, value in options.items() if key in Config.model_fields and key != "settings"}
    layers = [checked(Config, given, "options")]
    if path := options.get("config"):
        layers.insert(0, checked(Config, read_toml(Path(path)), str(path)))
    preset = layers[-1].preset or layers[0].preset
    return [load_preset(preset).config, *layers] if preset else layers


def plan_study(cohort: Location | Cohort, options: ModelOptions) -> Study:
    for key in options.keys() - ModelOptions.__annotations__.keys():
        raise unknown("option", key, ModelOptions.__annotations__)
    layers, chosen = _layers(options), dict[str, Any]()
    for layer in layers:
        own = layer.model_dump(exclude={"settings", "search"}, exclude_defaults=True)
        if own.get("model", "network") != "network":
            if own.keys() & {"imputer", "encoder", "heads"}:
                raise InputError(
                    f"--imputer, --encoder and --head build a network. Leave them out, or --model {own['model']}."
                )
            chosen = {key: value for key, value in chosen.items() if key not in ("imputer", "encoder", "heads")}
        chosen |= own | ({"model": "network"} if own.keys() & {"imputer", "encoder", "heads"} else {})
    if chosen.get("model") == "network":
        chosen = {"imputer": "linear", "encoder": "lstm"} | chosen
    cohort = under_preset(Cohort.load(cohort), chosen.get("preset"))
    variables, leaks = choose_variables(cohort, chosen.pop("features", None), chosen.get("preset"))
    if leaks and chosen.get("preset"):
        caution = (
            f"The inputs {listed(leaks)} are overwritten by later reports or worked out from later visits: "
            "they leak the future."
        )
        cohort = noted(cohort, cautions=(*cohort.provenance.cautions, caution))
    elif leaks:
        log.warning("Left out of the inputs, because they tell the future: %s.", listed(leaks))
    recipe = checked(Recipe, chosen | {"variables": variables}, "options")
    in_use, search = (
        {*recipe.build().parts(), "fitting", "model", *["imputer", "encoder"] * bool(recipe.imputer)},
        dict[str, Any](),
    )
    for layer in layers:
        # A preset's settings for parts that the user has swapped out do not apply. Anyone else's are a mistake.
        lenient = recipe.preset and layer is layers[0]
        settings, space = (
            {part: table for part, table in tables.items() if part in in_use or not lenient}
            for tables in (layer.settings, layer.search)
        )
        recipe, search = recipe.changed(_dotted(settings)), _dotted(space) or search
    recipe = recipe.changed(dict(options.get("settings", {}))).completed()
    strangers = [f"the {entry.kind} {entry.name}" for entry in recipe.entries() if entry.package != _OUR_PACKAGE]
    if strangers and not options.get("unchecked"):
        try:
            contract.check(recipe, f"The model with {' and '.join(strangers)}")
        except contract.BrokenContract as error:
            raise InputError(f"{error}\nMend the part or, to use it all the same, pass --unchecked.") from None
    return Study(cohort, recipe, search, compute_of(options))
