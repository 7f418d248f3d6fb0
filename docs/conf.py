"""Sphinx settings. The reference of settings is generated here, from the pydantic models."""

import runpy
from pathlib import Path

from dementia_kit.sources import description
from dementia_kit.studies.presets import Config

project = "dementia-kit"
extensions = ["myst_parser", "sphinx_click", "sphinx.ext.autodoc"]
html_theme = "furo"
html_title = project
myst_heading_anchors = 3
autodoc_member_order = "bysource"
default_role = "code"


def _table(title, model, skipped=()):
    lines = [f"### {title}", "", "| Key | Default | Meaning |", "|---|---|---|"]
    for name, field in model.model_fields.items():
        if name not in skipped:
            schema = model.model_json_schema()["properties"][name]
            choices = [choice for option in (schema, *schema.get("anyOf", ())) for choice in option.get("enum", ())]
            default = (
                "required"
                if field.is_required()
                else ""
                if (value := schema.get("default")) in (None, [], "") or isinstance(value, dict)
                else f"`{str(value).lower() if isinstance(value, bool) else value}`"
            )
            lines.append(f"| `{name}` | {default} | {field.description}{f' One of: {choices}.' if choices else ''} |")
    return "\n".join(lines) + "\n" if len(lines) > 4 else ""


def _settings():
    column = description.Column.model_fields
    parts = runpy.run_path(str(Path(__file__).parents[1] / "schemas" / "generate.py"))["part_settings"]()
    tables = [
        "## A source\n",
        _table("Top level", description.Source),
        _table("Any column", description.Column),
        _table("A variable, besides", description.Variable, column),
        _table("time, besides", description.Time, column),
        _table("age, besides", description.Age, column),
        _table("status, besides", description.Status, column),
        _table("follow_up", description.FollowUp),
        _table("keep", description.Keep),
        _table("reading", description.Reading),
        _table("repairs", description.Repairs),
        "## Model options\n",
        _table("A config file", Config),
        *(_table(name, model) for name, model in parts.items()),
    ]
    return "\n".join(tables)


def setup(app):
    app.connect("source-read", lambda app, name, text: text.append(text.pop() + _settings() * (name == "settings")))
