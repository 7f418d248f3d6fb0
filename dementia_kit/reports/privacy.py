"""Counts that are safe to share: small ones are hidden, and the rest rounded so that no subtraction gives them back."""

import polars as pl

THRESHOLD = 10
ROUNDING = 5
RULE = (
    f"Counts under {THRESHOLD} are hidden, and the others are rounded to the nearest {ROUNDING}, so totals may not add "
    f"up. Results that rest on fewer than {THRESHOLD} people are left out."
)


def rounded(count: int) -> int:
    return (count + ROUNDING // 2) // ROUNDING * ROUNDING


def shown(count: int, people: int | None = None) -> str:
    """A count as a page gives it. One that comes from few `people` is hidden too, however large."""
    return f"<{THRESHOLD}" if min(count, count if people is None else people) < THRESHOLD else f"{rounded(count):,}"


def share(count: int, of: int) -> str:
    if count < THRESHOLD:
        return shown(count)
    return f"all but <{THRESHOLD}" if of - count < THRESHOLD else f"{shown(count)} ({rounded(count) / rounded(of):.0%})"


def enough(table: pl.DataFrame) -> pl.DataFrame:
    """The rows that rest on enough `people`, with their counts rounded."""
    counts = (pl.col(name).cast(pl.Int64) for name in ("people", "forecasts") if name in table)
    return table.filter(pl.col("people") >= THRESHOLD).with_columns(
        (count + ROUNDING // 2) // ROUNDING * ROUNDING for count in counts
    )
