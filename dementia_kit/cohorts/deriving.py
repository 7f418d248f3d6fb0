"""Values that a source's SQL derives, held to the same ranges and levels as values that are read."""

import polars as pl

from dementia_kit.errors import InputError
from dementia_kit.sources.casting import Caster, Findings
from dementia_kit.sources.cells import Cells
from dementia_kit.sources.expressions import evaluate
from dementia_kit.sources.plan import Plan
from dementia_kit.sources.rows import Rows


def value_of(sql: str, inputs: dict[str, str], frame: pl.DataFrame) -> pl.Series:
    named = frame.select(pl.col("@row").alias("@place"), *(pl.col(key).alias(name) for name, key in inputs.items()))
    values = evaluate(sql, named)
    if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Duration):
        raise InputError(f"The SQL `{sql}` gives {values.dtype} values, expected numbers, dates or text.")
    return values


def derive(frame: pl.DataFrame, keys: list[str], plan: Plan, rows: Rows, findings: Findings) -> pl.DataFrame:
    """Add the derived values among `keys`, and those that they need."""
    for key in keys:
        if key in frame.columns or key not in plan.derived:
            continue
        derived = plan.derived[key]
        frame = derive(frame, list(derived.inputs.values()), plan, rows, findings)
        values = value_of(derived.sql, derived.inputs, frame)
        if values.dtype.is_float():
            values = values.set(~values.is_finite().fill_null(True), None)  # a division by zero has no value
        caster = Caster(
            lambda index, frame=frame: rows.place(frame, index),  # type: ignore[misc]
            findings,
            repairs=plan.source.repairs,
            source=f"{plan.source.name}.toml",
        )
        cells = Cells.of(values.cast(pl.String), typed=True)
        frame = frame.with_columns(caster.cast(f"{key.lstrip('@')} (from SQL)", cells, derived.spec).alias(key))
    return frame
