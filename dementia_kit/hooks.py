"""The whole plugin surface. Name a module of these hooks in the entry-point group `dementia_kit`.

Each hook calls `register(name, target)`. A target is the thing itself, or "module:attribute", which is imported only
when it is used. The target of a source is the path of its TOML file.
"""

from collections.abc import Callable

from pluggy import HookimplMarker, HookspecMarker

hookspec = HookspecMarker("dementia_kit")
hookimpl = HookimplMarker("dementia_kit")

Register = Callable[[str, object], None]


@hookspec
def register_sources(register: Register) -> None:
    """Register descriptions of raw tables."""


@hookspec
def register_imputers(register: Register) -> None:
    """Register subclasses of `dementia_kit.parts.Imputer`."""


@hookspec
def register_encoders(register: Register) -> None:
    """Register subclasses of `dementia_kit.parts.Encoder`."""


@hookspec
def register_heads(register: Register) -> None:
    """Register subclasses of `dementia_kit.parts.Head`."""


@hookspec
def register_models(register: Register) -> None:
    """Register subclasses of `dementia_kit.models.Model`."""
