"""A checked cohort, and its folder."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_kit import outputs
from dementia_kit.outputs import Location
from dementia_kit.settings import Settings
from dementia_kit.sources.description import Source

FORMAT = 1
MANIFEST = "cohort.json"


class Step(Settings):
    """The people and visits left after a step of the build."""

    step: str
    people: int
    visits: int


class Provenance(Settings):
    """How a cohort came about."""

    inputs: tuple[dict[str, str], ...] = ()
    """The name and SHA-256 of each input."""
    steps: tuple[Step, ...] = ()
    notes: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()
    """Declared columns that no input held."""
    preset: str | None = None
    cautions: tuple[str, ...] = ()
    """How the preset's selection flatters results."""
    levels: tuple[str, ...] = ()
    """The statuses that the preset keeps, where it keeps only some."""
    simulated: bool = False


@dataclass(frozen=True)
class Cohort:
    """`visits` is sorted by person and time. `people` has one row for each, in that order, and no model reads it as
    an input: `site`, `entry` (a date), `died` and `followed` (years from the first visit), where the source has them.
    """

    source: Source
    visits: pl.DataFrame
    people: pl.DataFrame
    provenance: Provenance = field(default_factory=Provenance)

    @cached_property
    def person_of(self) -> NDArray[np.int64]:
        """Each visit's row in `people`."""
        return self.visits["person"].rle_id().to_numpy().astype(np.int64)

    @cached_property
    def digest(self) -> str:
        """A hash of the content, whatever the files' names, formats and order of rows."""
        digest = hashlib.sha256()
        for column in [*self.visits, *self.people]:
            digest.update(column.name.encode())
            if column.dtype == pl.Float64:
                digest.update(column.fill_null(np.inf).to_numpy().tobytes())
            else:
                digest.update(column.cast(pl.String).fill_null("\1").str.join("\0").item().encode())
        return digest.hexdigest()

    def of_people(self, chosen: NDArray[np.bool_]) -> Self:
        """The cohort of the people for whom `chosen` is true."""
        return replace(self, visits=self.visits.filter(chosen[self.person_of]), people=self.people.filter(chosen))

    @property
    def levels(self) -> tuple[str, ...]:
        """The statuses, mildest first. There are none where no visit has one."""
        if not self.source.status or "status" not in self.visits or not self.visits["status"].count():
            return ()
        return self.provenance.levels or self.source.status.levels

    @property
    def onset(self) -> tuple[str, ...]:
        """The statuses whose first diagnosis is the onset."""
        named = [level for level in self.levels if self.source.status and level in self.source.status.onset]
        return tuple(named) or self.levels[1:][-1:]

    def of_variables(self, names: Collection[str]) -> Self:
        """The cohort with no other variables."""
        return replace(self, visits=self.visits.drop(set(self.source.variables) - set(names), strict=False))

    def with_visits(self, visits: pl.DataFrame) -> Self:
        """The cohort with other visits, less the people who have none."""
        people = self.people.join(visits, on="person", how="semi", maintain_order="left")
        return replace(self, visits=visits, people=people)

    def attrition(self) -> pl.DataFrame:
        """The people and visits left after each step, and how many it left out."""
        steps = pl.DataFrame([step.model_dump() for step in self.provenance.steps])
        return steps.with_columns((-pl.col("people", "visits").diff()).name.suffix(" left out"))

    def save(self, folder: Location) -> None:
        with outputs.new_folder(folder, MANIFEST) as draft:
            self.visits.write_parquet(draft / "visits.parquet", compression="lz4", statistics=False)
            self.people.write_parquet(draft / "people.parquet")
            content: dict[str, Any] = {
                "people": self.people.height,
                "visits": self.visits.height,
                **self.provenance.model_dump(mode="json"),
                "source": self.source.model_dump(mode="json", exclude_defaults=True),
            }
            outputs.write_manifest(draft, MANIFEST, FORMAT, content)

    @classmethod
    def load(cls, folder: Location | Cohort) -> Cohort:
        if isinstance(folder, Cohort):
            return folder
        with outputs.opened(folder, MANIFEST, FORMAT, "Make one with `dkit build-cohort FILE`.") as manifest:
            return cls(
                Source.model_validate(manifest["source"]),
                pl.read_parquet(Path(folder) / "visits.parquet", glob=False),
                pl.read_parquet(Path(folder) / "people.parquet", glob=False),
                Provenance.model_validate({key: manifest[key] for key in Provenance.model_fields}),
            )

    def __repr__(self) -> str:
        return f"Cohort({self.source.name}: {self.people.height:,} people, {self.visits.height:,} visits)"

    def _repr_html_(self) -> str:
        return self.attrition()._repr_html_()
