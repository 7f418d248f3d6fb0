"""Raw tables to typed rows: long or wide, one file or several."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import polars as pl

from dementia_kit.arrays import Ints
from dementia_kit.errors import InputError, listed
from dementia_kit.sources import numbers
from dementia_kit.sources.casting import Caster, Findings, like_it
from dementia_kit.sources.cells import Cells, Headings, RawTable
from dementia_kit.sources.description import Column, Reading, Time
from dementia_kit.sources.plan import Plan
from dementia_kit.sources.spelling import NO_NUMBER, fold, fold_heading
from dementia_kit.sources.tables import Raw, open_table

PLACE = ("@file", "@row")


@dataclass(frozen=True)
class Rows:
    """Where a frame's rows came from."""

    tables: list[RawTable]
    time: str  # the key of the time in use
    absent: set[str]  # keys of columns that no file holds

    def place(self, frame: pl.DataFrame, index: int) -> str:
        """Where a row of `frame` stood in its file."""
        return _place(self.tables, frame, index)


def _place(tables: Sequence[RawTable], frame: pl.DataFrame, index: int) -> str:
    file, row = frame.select(PLACE).row(int(index))
    return f"{tables[file].name}, {tables[file].place(row)}"


def _waves(table: RawTable, plan: Plan) -> dict[str, Headings]:
    """The headings of each wave of a wide table, without the wave's mark. A long table has none."""
    if not plan.source.wide:
        return {}
    shape = re.escape(plan.source.wide).replace(r"\{name\}", "(?P<name>.+?)", 1).replace("_", "[_ .]?")
    shape = shape.replace(r"\{wave\}", r"(?P<wave>\d+(?:\.\d+)?)", 1)
    wanted = plan.headings(*plan.read)
    waves: dict[str, list[tuple[str, int]]] = {}
    for position, heading in enumerate(table.headings):
        match = re.fullmatch(shape, heading, re.IGNORECASE)
        if match and fold_heading(match["name"]) in wanted and fold_heading(heading) not in wanted:
            waves.setdefault(f"{float(match['wave']):g}", []).append((match["name"], position))
    return {wave: Headings(table.name, waves[wave]) for wave in sorted(waves, key=float)}


def _positions(headings: Headings, plan: Plan) -> dict[str, int]:
    found = {key: headings.find(spec.column) for key, spec in plan.read.items()}
    return {key: position for key, position in found.items() if position is not None}


def _spec(plan: Plan, key: str, cells: Cells) -> Column:
    """An undeclared column that holds only words is text, whatever its SQL seemed to want."""
    if key in plan.undeclared and numbers.parse_numbers(cells.texts, "point").is_null().all():
        words = [text for text in cells.texts if fold(text) not in NO_NUMBER]
        if words and numbers.parse_numbers(cells.texts, "comma").is_null().all():
            return Column(kind="category")
    return plan.read[key]


def _typed(table: RawTable, plan: Plan, reading: Reading, findings: Findings) -> pl.DataFrame:
    source, headings = plan.source, Headings.of(table)
    person = headings.find(source.person)
    if person is None:
        raise InputError(
            f"{table.name}: found no column {source.person[0]} among {listed(table.headings)}.\n"
            + (table.garbled or f"Name the column of ids as `person` in {source.name}.toml.")
        )
    shared = _positions(headings, plan)
    waves = {wave: _positions(names, plan) for wave, names in _waves(table, plan).items()}
    columns = [column for positions in (shared, *waves.values()) for column in positions.items()]
    cells = table.read([person, *(position for _, position in columns)])
    specs = {(key, position): _spec(plan, key, cells[position]) for key, position in columns}
    marks = numbers.marks_shown(
        cells[position]
        for (_, position), spec in specs.items()
        if spec.kind == "number" and not (isinstance(spec, Time) and spec.unit == "date")
    )
    caster = Caster(
        lambda row: f"{table.name}, {table.place(row)}",
        findings,
        reading,
        source.repairs,
        f"{source.name}.toml",
        frozenset(marks),
        table.separator,
    )

    def cast(positions: dict[str, int], rows: Ints | None) -> list[pl.Series]:
        with ThreadPoolExecutor(1) as background:
            spread = {
                key: background.submit(
                    cells[at].spread, caster.meanings(table.headings[at], cells[at], specs[key, at]), rows
                )
                for key, at in positions.items()
            }
        return [column.result().alias(key) for key, column in spread.items()]

    ids = caster.ids(table.headings[person], cells[person]).alias("person")
    times = [key for key in plan.times if key in shared][:1]
    frame = pl.DataFrame([ids, *cast({key: shared[key] for key in times}, None)]).with_row_index("@row")
    if times:  # visits are put in order now, while most columns are still small codes, and need not be moved later
        frame = frame.sort("person", *times, "@row")
    rows = frame["@row"].to_numpy().astype(np.int64)
    frame = frame.hstack(cast({key: at for key, at in shared.items() if key not in times}, rows))
    if not waves:
        return frame.filter(pl.any_horizontal(pl.col("person", *shared).is_not_null()))
    # A changing value with no wave in its heading was measured once, so it belongs to the first wave alone.
    changing = ["age", "status", *(name for name, variable in source.variables.items() if not variable.static)]
    counters = [key for key, spec in plan.read.items() if "wave" in map(str.lower, spec.column)]
    visits = [
        (frame.drop(changing, strict=False) if number else frame)
        .with_columns(*cast(positions, rows), *(pl.lit(float(wave)).alias(key) for key in counters))
        .filter(pl.any_horizontal(pl.col(*positions).is_not_null()))
        for number, (wave, positions) in enumerate(waves.items())
    ]
    return pl.concat(visits, how="diagonal_relaxed")


def _join_people(
    visits: pl.DataFrame, people: pl.DataFrame, tables: list[RawTable], findings: Findings
) -> pl.DataFrame:
    """Add a table with one row a person. Where both tables hold a column, a visit's own value stands."""
    people = people.drop_nulls("person").unique(pl.exclude(PLACE), maintain_order=True)
    if len(again := (~people["person"].is_first_distinct()).arg_true()):
        findings.fault(
            f"{_place(tables, people, again[0])}: a second, different row for {people['person'][again[0]]}"
            f"{like_it(len(again))}.",
            "This file lacks the time column, so it is read as a table of people. Give it one row a person, or add it.",
        )
    if strangers := visits.join(people, on="person", how="anti")["person"].n_unique():
        findings.notes.append(f"{strangers:,} people with visits have no row in a table of people.")
    if unseen := people.join(visits, on="person", how="anti").height:
        findings.notes.append(f"{unseen:,} people in a table of people have no visit.")
    both = [name for name in people.columns if name in visits.columns and name not in ("person", *PLACE)]
    joined = visits.join(people.drop(PLACE), on="person", how="left", suffix="@people", maintain_order="left")
    joined = joined.with_columns(pl.coalesce(name, f"{name}@people") for name in both)
    return joined.drop(f"{name}@people" for name in both)


def _check_absent(absent: set[str], plan: Plan, tables: list[RawTable], findings: Findings) -> None:
    if plan.source.allow_absent:
        return
    required = [key for key in [*plan.read, *plan.derived] if key in plan.source.variables or key[0] != "@"]
    required += ["@site", "@died", "@end", *(key for rule in plan.rules for key in rule.values())]
    needed = {leaf for key in required if key not in plan.source.columns for leaf in plan.needs(key)}
    headings = [heading for table in tables for heading in table.headings]
    for name in sorted({plan.read[key].column[0] for key in absent & needed}):
        close = get_close_matches(name, headings, n=1)
        findings.fault(
            f"{tables[0].name}: found no column {name}{f' (is it {close[0]}?)' if close else ''}.",
            tables[0].garbled
            or f"Give its heading as `column` in {plan.source.name}.toml, or set `allow_absent = true` to go without.",
        )


def read_rows(files: Sequence[Raw], plan: Plan, reading: Reading, findings: Findings) -> tuple[pl.DataFrame, Rows]:
    """Stack the tables of visits, and join to them the tables that have no time column.

    The frame has `person`, the plan's keys, and each row's `PLACE`.
    """
    expected = [*plan.source.person, *(name for spec in plan.read.values() for name in spec.column)]
    tables = [open_table(file, reading, expected) for file in files]
    frames = [
        _typed(table, plan, reading, findings).with_columns(pl.lit(number).alias("@file"))
        for number, table in enumerate(tables)
    ]
    timed = [{key for key in plan.times if plan.needs(key) <= set(frame.columns)} for frame in frames]
    time = next((key for key in plan.times if any(timed) and all(key in keys for keys in timed if keys)), None)
    if time is None:
        wanted = " or ".join(
            " + ".join(sorted(plan.read[leaf].column[0] for leaf in plan.needs(key))) for key in plan.times
        )
        raise InputError(
            f"{listed(table.name for table in tables)}: found no time column common to all visits, expected {wanted}.\n"
            + (tables[0].garbled or f"Name the column as `time` in {plan.source.name}.toml.")
        )
    visits = pl.concat([frame for frame, keys in zip(frames, timed, strict=True) if keys], how="diagonal_relaxed")
    for frame, keys in zip(frames, timed, strict=True):
        if not keys:
            visits = _join_people(visits, frame, tables, findings)
    absent = set(plan.read) - set(visits.columns)
    _check_absent(absent, plan, tables, findings)
    empty = Caster(str, findings)
    nothing = Cells.of(pl.Series([""]))
    visits = visits.with_columns(
        pl.lit(None, empty.cast(key, nothing, plan.read[key]).dtype).alias(key) for key in absent
    )
    return visits, Rows(tables, time, absent)
