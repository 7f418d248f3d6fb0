"""A paper as data: its selection of people, its parts and its settings."""

from pathlib import Path
from typing import Any

from pydantic import Field

from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.cohorts.selecting import Selection, noted, on_grid, select
from dementia_kit.errors import InputError, listed, unknown
from dementia_kit.settings import Settings, checked, read_toml


class Config(Settings):
    """Model options as a TOML file, for `--config`. Options on the command line win."""

    model: str | None = None
    """A registered model."""
    imputer: str | None = None
    """A network's imputer."""
    encoder: str | None = None
    """A network's encoder."""
    heads: tuple[str, ...] = ()
    """A network's heads."""
    features: str | tuple[str, ...] | None = None
    """A feature set of the source, or the names of variables."""
    seed: int | None = None
    """The seed of the folds and of training."""
    preset: str | None = None
    """A paper's protocol to start from."""
    settings: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """A table for each part, such as [settings.network]."""
    search: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """What tuning tries, as a table for each part. A setting has a list of values, or {low, high, log}."""


class Preset(Settings):
    cautions: tuple[str, ...]
    """How the protocol flatters results. Every report of it says so."""
    simulator: str
    people: int
    """How many people a replication simulates."""
    full_people: int
    folds: int
    repeats: int
    selection: tuple[Selection, ...] = ()
    levels: tuple[str, ...] = ()
    """The statuses that it keeps."""
    grid: int | None = None
    """The number of yearly steps that visits are moved to."""
    without: tuple[str, ...] = ()
    """Groups of variables that are never inputs."""
    config: Config
    full: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """By imputer, the settings that give the published sizes."""
    published: tuple[dict[str, str], ...] = ()
    """Figures as the paper prints them."""


def load_preset(name: str) -> Preset:
    paths = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
    if name not in paths:
        raise unknown("preset", name, paths)
    return checked(Preset, read_toml(paths[name]), name)


def under_preset(cohort: Cohort, name: str | None) -> Cohort:
    """The cohort as a preset selects and shapes it."""
    if name is None or cohort.provenance.preset == name:
        return cohort
    preset = load_preset(name)
    if cohort.provenance.preset:
        raise InputError(
            f"This cohort was built with the preset {cohort.provenance.preset}. Build it again without one."
        )
    if lacking := [level for level in preset.levels if level not in cohort.levels]:
        raise InputError(
            f"The preset {name} needs the statuses {listed(lacking)}, which this cohort lacks. It suits `uds`."
        )
    cohort = select(cohort, preset.selection)
    cohort = on_grid(cohort, preset.grid) if preset.grid else cohort
    return noted(cohort, preset=name, cautions=preset.cautions, levels=preset.levels)
