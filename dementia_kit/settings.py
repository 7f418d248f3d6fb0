"""The base of every declared setting, and reading settings from TOML."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from dementia_kit.errors import InputError


class Settings(BaseModel):
    """Checked, unchangeable settings. A field's docstring is its help text."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


def checked[S: BaseModel](model: type[S], values: Mapping[str, Any], where: str) -> S:
    """`values` as `model`, or an error that names each wrong key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        lines = []
        for fault in error.errors():
            key = ".".join(str(step) for step in fault["loc"])
            message = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                choices = f" Choose from: {', '.join(model.model_fields) or 'none'}." if len(fault["loc"]) == 1 else ""
                message = f"there is no such setting.{choices}"
            elif isinstance(fault["input"], str | int | float):
                message += f" (found {fault['input']!r})"
            lines.append(f"{where}, {key}: {message}" if key else f"{where}: {message}")
        raise InputError("\n".join(lines)) from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise InputError(f"{path}: TOML files are UTF-8, and this one is not. Save it again as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
