"""`dkit inspect`."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Unpack

import polars as pl

from dementia_kit import outputs
from dementia_kit.errors import InputError
from dementia_kit.outputs import Location
from dementia_kit.sources import numbers
from dementia_kit.sources.catalogue import recognise
from dementia_kit.sources.cells import Cells
from dementia_kit.sources.drafting import assignment, draft, unstacked
from dementia_kit.sources.guessing import guess_person
from dementia_kit.sources.profiling import profile
from dementia_kit.sources.tables import Raw, open_table
from dementia_kit.studies.building import FileOptions, reading_of


@dataclass(frozen=True)
class Inspection:
    columns: pl.DataFrame
    draft: str
    """A source, as TOML."""

    def _repr_html_(self) -> str:
        return self.columns._repr_html_()


def inspect(table: Raw, output: Location | None = None, **options: Unpack[FileOptions]) -> Inspection:
    """What each column holds, and a draft of the table's source, which is written to any `output`."""
    if output is not None:
        outputs.check_replaceable(output, folder=False)
    reading = reading_of(options)
    raw = open_table(table, reading)
    if raw.garbled:
        raise InputError(f"{raw.name}: {raw.garbled}")
    cells: dict[int, Cells] = raw.read(range(len(raw.headings)))
    if not cells or not len(cells[0].codes):
        raise InputError(f"{raw.name} has no rows below its header.")
    mark = reading.decimal or ("comma" if numbers.marks_shown(cells.values()) == {"comma"} else "point")
    columns = [profile(heading, cells[position], mark) for position, heading in enumerate(raw.headings)]
    person = guess_person(columns)
    ids = cells[columns.index(person)]
    texts = ids.spread(ids.texts.str.strip_chars().replace("", None))
    wide, guesses = unstacked([column for column in columns if column is not person], texts)
    given = reading.model_dump(exclude_defaults=True)
    text, notes = draft(person, wide, guesses, given)
    with suppress(InputError):
        known = recognise([table], reading)
        text = (
            f"# The source {known.name} already describes this table. Add only what differs.\n"
            f"{assignment('extends', known.name)}\n"
        )
        text += f"{assignment('reading', given)}\n" * bool(given)
    rows = [
        (
            one.heading,
            one.kind,
            one.values.count(),
            len(one.seen),
            one.summary(),
            ", ".join(map(str, one.codes)),
            notes.get(one.heading),
        )
        for one in (replace(person, kind="text", values=guesses.person, codes=()), *guesses.columns)
    ]
    if output is not None:
        with outputs.new_file(output) as path:
            path.write_text(text, encoding="utf-8")
    return Inspection(
        pl.DataFrame(
            rows, ["column", "kind", "filled", "distinct", "values", "likely missing codes", "looks like"], orient="row"
        ),
        text,
    )
