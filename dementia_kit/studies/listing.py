"""`dkit plugins`."""

import polars as pl

from dementia_kit.errors import InputError, unknown
from dementia_kit.registry import KINDS, Entry, Kind, registry
from dementia_kit.sources.catalogue import load_source
from dementia_kit.sources.plan import Plan
lazy from dementia_kit.models import contract


def _described(entry: Entry) -> tuple[str, str]:
    try:
        target = registry().find(entry.kind, entry.name).load()
        if entry.kind == "source":
            return load_source(entry.name).title, ""
        settings = ", ".join(f"{name}={value}" for name, value in target.Settings().model_dump(mode="json").items())
        return (target.__doc__ or "").split("\n")[0], settings
    except (InputError, AttributeError) as error:
        return f"UNUSABLE: {error}", ""


def check_part(kind: Kind, name: str) -> None:
    """Hold a registered part to its contract. A breach raises `BrokenContract`, with the reason."""
    registry().find(kind, name)
    if kind == "source":
        Plan(load_source(name))
        return
    recipe = contract.recipe_for(kind, name)
    contract.check(recipe, f"The {kind} {name}")
    if kind == "encoder":
        for imputer in ("decay", "linear"):
            contract.check(
                recipe.model_copy(update={"imputer": imputer}), f"With the imputer {imputer}, the encoder {name}"
            )


def plugins(check: str | None = None) -> pl.DataFrame:
    """Each part with its package and settings, and each plugin that failed to load.

    With `check`, only the parts of that name or package, once each has kept its contract.
    """
    entries = sorted(registry().entries, key=lambda entry: KINDS.index(entry.kind))
    failures = [
        ("plugin", "", package, f"FAILED TO LOAD: {error}", "") for package, error in registry().failures.items()
    ]
    if check is not None:
        entries, failures = [entry for entry in entries if check in (entry.name, entry.package)], []
        if not entries:
            raise unknown("part", check, (entry.name for entry in registry().entries))
        for entry in entries:
            check_part(entry.kind, entry.name)
    rows = [(entry.kind, entry.name, entry.package, *_described(entry)) for entry in entries]
    return pl.DataFrame(rows + failures, ["kind", "name", "package", "about", "settings"], orient="row")
