"""JSON Schemas of the TOML and JSON files, from the pydantic models: `nox -s schemas`."""

import json
from pathlib import Path

from dementia_kit.models.recipe import Fitting
from dementia_kit.registry import registry
from dementia_kit.reports.evidence import Facts
from dementia_kit.sources.description import Source
from dementia_kit.studies.presets import Config


def part_settings() -> dict[str, type]:
    """The settings of each built-in part, by the name that `--set` knows it by."""
    entries = [entry for entry in registry().entries if entry.kind != "source" and entry.package == "dementia-kit"]
    members = {name: kind.Settings for name, kind in registry().find("model", "blend").load().learners.items()}
    return {"fitting": Fitting} | {entry.name: entry.load().Settings for entry in entries} | members


def schemas() -> dict[str, str]:
    config = Config.model_json_schema()
    config["properties"]["settings"]["properties"] = {
        name: kind.model_json_schema() for name, kind in part_settings().items()
    }
    found = {
        "source": Source.model_json_schema(),
        "config": config,
        "run": Facts.model_json_schema() | {"additionalProperties": True},
    }
    return {f"{name}.schema.json": json.dumps(schema, indent=1) + "\n" for name, schema in found.items()}


if __name__ == "__main__":
    for name, text in schemas().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
