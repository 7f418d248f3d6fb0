"""A first description of a table, for its owner to check."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from dementia_kit.sources.description import RESERVED
from dementia_kit.sources.guessing import Guesses
from dementia_kit.sources.profiling import Profile

_WAVE = re.compile(r"(?P<name>.+?)(?P<mark>[_. ][a-z]{0,5})(?P<wave>\d{1,2})", re.IGNORECASE)
_MOST_FORECAST = 10
_MILDEST_FIRST = (
    r"^(cn|nl|nc|hc)$|normal|control|^non|정상",
    r"scd|smc|subjective",
    r"mci|mild|경도",
    r"^ad$|dement|alzh|치매",
)


def toml(value: Any) -> str:
    """A value as TOML writes it on one line. TOML has no null, so such keys are left out."""
    if isinstance(value, Mapping):
        return (
            "{ " + ", ".join(assignment(key, item) for key, item in value.items() if item is not None) + " }"
        ).replace("{  }", "{}")
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def assignment(key: str, value: Any) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else toml(key)} = {toml(value)}"


def unstacked(columns: Sequence[Profile], person: pl.Series) -> tuple[str | None, Guesses]:
    """Where each person has one row and headings end in waves: their shape, and the table as one row a visit."""
    matches = {
        column.heading: match
        for column in columns
        if column.kind != "empty" and (match := _WAVE.fullmatch(column.heading))
    }
    if person.drop_nulls().is_duplicated().any() or len(matches) < 2:
        return None, Guesses(columns, person)
    mark = Counter(match["mark"] for match in matches.values()).most_common(1)[0][0]
    cells = {
        (match["name"], int(match["wave"])): column
        for column in columns
        if (match := matches.get(column.heading)) and match["mark"] == mark
    }
    waves = sorted({wave for _, wave in cells})
    stacked = []
    for name, first in {name: column for (name, _), column in cells.items()}.items():
        own = [
            cells[name, wave]
            if (name, wave) in cells and cells[name, wave].kind == first.kind
            else replace(first, values=first.values.clear(len(person)))
            for wave in waves
        ]
        stacked.append(
            Profile(
                name,
                first.kind,
                pl.concat([one.values for one in own]),
                tuple(dict.fromkeys(code for one in own for code in one.codes)),
            )
        )
    seen = pl.select(pl.any_horizontal(column.values.is_not_null() for column in stacked)).to_series()
    stacked += [
        replace(column, values=pl.concat([column.values] * len(waves)))
        for column in columns
        if column not in cells.values()
    ]
    long = [replace(column, values=column.values.filter(seen)) for column in stacked]
    return f"{{name}}{mark}{{wave}}", Guesses(long, pl.concat([person] * len(waves)).filter(seen))


def _levels(status: Profile) -> list[str]:
    if status.kind == "number":
        return [f"{value:g}" for value in status.seen]
    levels = {level.casefold(): level for level in status.seen}.values()
    return sorted(
        levels,
        key=lambda level: next(
            (place for place, words in enumerate(_MILDEST_FIRST) if re.search(words, level.lower())), 1
        ),
    )


def _role(column: Profile, **more: Any) -> dict[str, Any]:
    return {"column": column.heading, **more, "missing": list(column.codes) or None}


def draft(
    person: Profile, wide: str | None, guesses: Guesses, reading: Mapping[str, Any]
) -> tuple[str, dict[str, str]]:
    """The TOML, and what it makes of each column."""
    lines = [
        "# A draft: check every line. Columns that are commented out are not read.",
        assignment("person", person.heading),
    ]
    notes = {person.heading: "person"}
    lines += [assignment(key, value) for key, value in {"wide": wide, "reading": reading}.items() if value]
    if time := guesses.time:
        lines.append(assignment("time", _role(time[0], unit=time[1])) + "  # Is this the unit?" * (time[1] != "date"))
        notes[time[0].heading] = "time"
        if untimed := time[0].values.filter(guesses.person.is_not_null()).null_count():
            lines.append(f'repairs = {{ unplaced = "drop" }}  # {untimed} visits have no time. May they be left out?')
    else:
        lines.append(
            'time = { column = "wave", unit = "years" }  # Are waves a year apart?'
            if wide
            else '# time = { column = "", unit = "years" }  # Which column says when a visit was?'
        )
    if age := guesses.age:
        lines.append(assignment("age", _role(age, at_entry=not guesses.changes(age) or None)))
        notes.setdefault(age.heading, "age")
    if status := guesses.status:
        lines.append(assignment("status", _role(status, levels=_levels(status))) + "  # Are they mildest first?")
        notes[status.heading] = "status"
    if site := guesses.site:
        lines.append(assignment("site", site.heading))
        notes[site.heading] = "site"
    variables, leaks, forecast, taken = [], [], 0, set(RESERVED)
    for column in (column for column in guesses.columns if column.heading and column.heading not in notes):
        name, changes, doubt = column.heading.lstrip("^@*") or "column", guesses.changes(column), guesses.doubt(column)
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        target = (
            changes
            and not doubt
            and column.kind == "number"
            and len(column.seen) + column.values.has_nulls() > 7
            and forecast < _MOST_FORECAST
        )
        forecast += target
        spec = _role(column) | {
            "column": None if name == column.heading else column.heading,
            "kind": "category" if column.kind == "category" else None,
        }
        line = assignment(name, spec | {"static": not changes or None, "forecast": target or None})
        notes[column.heading] = doubt[1] if doubt else "forecast" if target else "input"
        leaks += [column.heading] if doubt and doubt[0] else []
        remark = doubt[1] if doubt else column.summary() + ". Do these codes mean missing?" * bool(column.codes)
        variables.append(f"{'# ' * bool(doubt)}{line}  # {''.join(filter(str.isprintable, remark))}")
    lines += [assignment("leaks", leaks) + "  # These are never inputs."] * bool(leaks)
    return "\n".join(
        [*lines, "", "[variables]  # Add range = [least, greatest] wherever you know it.", *variables, ""]
    ), notes
