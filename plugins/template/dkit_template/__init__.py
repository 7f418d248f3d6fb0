"""A plugin to copy. Parts are named as text, so that torch loads only when one is used."""

from pathlib import Path

from dementia_kit.hooks import Register, hookimpl


@hookimpl
def register_sources(register: Register) -> None:
    register("my-clinic", Path(__file__).parent / "my_clinic.toml")


@hookimpl
def register_imputers(register: Register) -> None:
    register("fading", "dkit_template.imputer:Fading")


@hookimpl
def register_encoders(register: Register) -> None:
    register("pooled", "dkit_template.encoder:Pooled")


@hookimpl
def register_heads(register: Register) -> None:
    register("line", "dkit_template.head:Line")


@hookimpl
def register_models(register: Register) -> None:
    register("drift", "dkit_template.model:Drift")
