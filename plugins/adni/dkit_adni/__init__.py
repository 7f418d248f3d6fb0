"""The `adni` source. `dkit_adni.sample` simulates a file, and `dkit_adni.tadpole` has the challenge's metrics."""

from pathlib import Path

from dementia_kit.hooks import Register, hookimpl


@hookimpl
def register_sources(register: Register) -> None:
    register("adni", Path(__file__).parent / "adni.toml")
