"""`dkit build-cohort`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from dementia_kit import outputs
from dementia_kit.cohorts.building import build
from dementia_kit.cohorts.cohort import MANIFEST, Cohort
from dementia_kit.errors import unknown
from dementia_kit.outputs import Location
from dementia_kit.settings import checked
from dementia_kit.sources.catalogue import load_source, recognise
from dementia_kit.sources.description import Reading, Repairs, Source
from dementia_kit.sources.tables import Raw, several
from dementia_kit.studies.presets import under_preset


class FileOptions(TypedDict, total=False):
    """How files were saved, and what to do with faulty rows. Each keyword means what its flag means."""

    encoding: str | None
    sheet: str | None
    decimal: Literal["point", "comma"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    out_of_range: Literal["stop", "missing"] | None
    conflicts: Literal["stop", "drop"] | None
    unplaced: Literal["stop", "drop"] | None


def _given(options: Mapping[str, Any], base: Reading | Repairs) -> dict[str, Any]:
    for key in options.keys() - FileOptions.__annotations__.keys():
        raise unknown("option", key, FileOptions.__annotations__)
    return {key: options.get(key) or value for key, value in base}


def reading_of(options: Mapping[str, Any], base: Reading | None = None) -> Reading:
    return checked(Reading, _given(options, base or Reading()), "options")


def read_cohort(files: Raw | Sequence[Raw], source: Source, options: Mapping[str, Any]) -> Cohort:
    """Repairs become part of the source, since they say what values mean. How one file was saved does not."""
    repairs = checked(Repairs, _given(options, source.repairs), "options")
    return build(several(files), source.model_copy(update={"repairs": repairs}), reading_of(options, source.reading))


def build_cohort(
    files: Raw | Sequence[Raw],
    output: Location | None = None,
    *,
    source: Location | Source | None = None,
    preset: str | None = None,
    **options: Unpack[FileOptions],
) -> Cohort:
    """Turn raw tables (paths, or pandas or Polars frames) into a checked cohort, and save it to any `output`.

    Without `source`, the headings pick a registered one.
    """
    if output is not None:
        outputs.check_folder(output, MANIFEST)
    described = recognise(several(files), reading_of(options)) if source is None else load_source(source)
    cohort = under_preset(read_cohort(files, described, options), preset)
    if output is not None:
        cohort.save(output)
    return cohort
