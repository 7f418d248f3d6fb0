"""A table of queries: the columns `person` and `years_ahead`."""

import polars as pl

from dementia_kit.errors import InputError, listed
from dementia_kit.sources import numbers
from dementia_kit.sources.casting import Caster, Findings, like_it
from dementia_kit.sources.cells import Headings
from dementia_kit.sources.description import Column, Reading
from dementia_kit.sources.tables import Raw, open_table

LONGEST_HORIZON = 100
_COLUMNS = ("person", "years_ahead")


def read_queries(file: Raw, reading: Reading, people: pl.Series) -> pl.DataFrame:
    """The queries in their order. Each must name one of `people`."""
    table, findings = open_table(file, reading, _COLUMNS), Findings()
    person, ahead = (Headings.of(table).find([name]) for name in _COLUMNS)
    if person is None or ahead is None:
        raise InputError(
            (
                f"{table.name}: found the columns {listed(table.headings)}, expected person and years_ahead.\n"
                f"{table.garbled}"
            ).strip()
        )
    cells = table.read([person, ahead])
    marks = frozenset(numbers.marks_shown([cells[ahead]]))
    caster = Caster(
        lambda row: f"{table.name}, {table.place(row)}", findings, reading, marks=marks, separator=table.separator
    )
    queries = pl.DataFrame(
        {
            "person": caster.ids("person", cells[person]),
            "years_ahead": caster.cast("years_ahead", cells[ahead], Column()),
        }
    )
    if findings.faults:  # the usual advice speaks of a source, which queries lack
        raise InputError(
            "\n".join(
                found + ("" if "missing" in advice else f"\n{advice}")
                for advice, all in findings.faults.items()
                for found in all
            )
        )
    queries = queries.with_row_index("row").filter(pl.any_horizontal(pl.col(_COLUMNS).is_not_null()))
    faults = {
        "person": (
            ~pl.col("person").is_in(people.implode()),
            "an id that has visits in the table, spelled as it is there",
        ),
        "years_ahead": (
            ~pl.col("years_ahead").is_between(0, LONGEST_HORIZON),
            f"0 to {LONGEST_HORIZON} years after the last visit",
        ),
    }
    for name, (wrong, expected) in faults.items():
        if (rows := queries.filter(wrong.fill_null(True))).height:
            found = "nothing" if rows[name][0] is None else rows[name][0]
            findings.fault(
                f"{caster.place(rows['row'][0])}, column {name}: found {found}, "
                f"expected {expected}{like_it(rows.height)}.",
                "Mend or delete such queries.",
            )
    findings.raise_faults()
    if queries.is_empty():
        raise InputError(f"{table.name} holds no query. Expected a row for each person and horizon.")
    return queries.drop("row")
