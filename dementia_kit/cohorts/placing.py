"""Giving every row one person and one time, and every visit one row."""

import polars as pl

from dementia_kit.sources import limits
from dementia_kit.sources.casting import Findings, like_it
from dementia_kit.sources.description import Source
from dementia_kit.sources.rows import PLACE, Rows

PER_YEAR = {"years": 1.0, "months": 12.0, "weeks": 365.25 / 7, "days": 365.25, "date": 365.25}
_LONGEST_LIFE = 125


def placed(frame: pl.DataFrame, rows: Rows, source: Source, findings: Findings) -> pl.DataFrame:
    """The rows that have a person and a time."""
    for key, what in (("person", "person"), (rows.time, "time")):
        blank = frame.select(PLACE).filter(frame[key].is_null()).sort(PLACE)
        if len(blank) and source.repairs.unplaced == "stop":
            findings.fault(
                f"{rows.place(blank, 0)}: the row has no {what}{like_it(len(blank))}.",
                "Fill it in, or delete the row if it holds notes or totals. To leave such rows out, "
                "pass --unplaced drop.",
            )
    ids = frame["person"].drop_nulls().unique().sort()
    alike = ids.filter(ids.str.to_lowercase().is_duplicated()).to_frame().sort(pl.col("person").str.to_lowercase())
    if alike.height and not source.case_sensitive_ids:
        findings.fault(
            f"{rows.tables[0].name}: the ids {alike[0, 0]} and {alike[1, 0]} differ only in letter case.",
            f"Spell one person one way or, if they are two, set `case_sensitive_ids = true` in {source.name}.toml.",
        )
    return (
        frame.drop_nulls(["person", rows.time])
        if frame["person"].has_nulls() or frame[rows.time].has_nulls()
        else frame
    )


def merge_copies(frame: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    """Sort by person and time, and make one row of rows that say the same.

    Rows from different files may also complete each other, as a file of scores and a file of scans do.
    """
    visit = ["person", rows.time]
    values = [name for name in frame.columns if name not in (*visit, *PLACE)]
    repeated = frame.select(visit).is_duplicated()
    if repeated.any():
        again = frame.filter(repeated).unique([*visit, *values, "@file"], keep="first", maintain_order=True)
        agree = pl.all_horizontal(True, *(pl.col(name).drop_nulls().n_unique() <= 1 for name in values))
        verdicts = again.group_by(visit).agg((agree & pl.col("@file").is_unique().all()).alias("@agree"))
        again = again.join(verdicts, on=visit, maintain_order="left")
        joined = again.filter("@agree").group_by(visit).agg(pl.col(*values, *PLACE).drop_nulls().first())
        pieces = [frame.filter(~repeated), joined, again.filter(~pl.col("@agree"))]
        frame = pl.concat([piece.select(frame.columns) for piece in pieces])
    order = frame.select(pl.arg_sort_by([*visit, *PLACE])).to_series()
    if not order.is_sorted():
        # In place, and the newest column first, so that its memory is given back and the table is never held twice.
        for place in reversed(range(frame.width)):
            frame.replace_column(place, frame.to_series(place).gather(order))
    return frame


def without_conflicts(frame: pl.DataFrame, rows: Rows, source: Source, findings: Findings) -> pl.DataFrame:
    clash = frame.select("person", rows.time).is_duplicated()
    if not clash.any():
        return frame
    if source.repairs.conflicts == "stop":
        pair = frame.filter(clash).head(2)
        differing = [name.split()[-1] for name in pair.drop(PLACE).columns if pair[name].n_unique() > 1]
        visits = frame.filter(clash).select("person", rows.time).n_unique()
        findings.fault(
            f"{rows.place(pair, 0)} and {rows.place(pair, 1)}: two rows for {pair['person'][0]} at time "
            f"{pair[rows.time][0]}, which differ in {', '.join(differing[:4])}{like_it(visits)}.",
            "Mend the id or the time, or delete one row. To leave such visits out, pass --conflicts drop.",
        )
    return frame.filter(~clash)


def with_years(frame: pl.DataFrame, rows: Rows, unit: str, findings: Findings) -> pl.DataFrame:
    """Add `years` since the person's first row."""
    clock = pl.col(rows.time).cast(pl.Float64)
    frame = frame.with_columns(years=(clock - clock.first().over("person")) / PER_YEAR[unit])
    if len(late := (frame["years"] > _LONGEST_LIFE).arg_true()):
        findings.fault(
            f"{rows.place(frame, late[0])}: this visit is {frame['years'][late[0]]:.0f} years after the person's first"
            f"{like_it(len(late))}.",
            f"Check that the time is in {unit}, and that none of its values is a code for `missing`.",
        )
    if frame.height:
        busiest = frame["person"].rle().struct.unnest().sort("len").row(-1, named=True)
        limits.check(f"The person {busiest['value']}", busiest["len"], limits.VISITS_A_PERSON, "visits")
    return frame
