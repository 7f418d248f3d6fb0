"""Tables that already have types: data frames, Parquet, SAS, SPSS and Stata."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import polars as pl

from dementia_kit.errors import InputError
from dementia_kit.sources import limits
from dementia_kit.sources.cells import Cells, RawTable

STATISTICAL = {".sas7bdat": "sas7bdat", ".xpt": "xport", ".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta"}


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise InputError(f"The column {column.name} holds {column.dtype} values, expected numbers, dates or text.")
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _table(
    name: str,
    headings: list[str],
    select: Callable[[list[str]], pl.DataFrame],
    labels: Mapping[str, Mapping[str, str]] | None = None,
) -> RawTable:
    def read(positions: Sequence[int]) -> dict[int, Cells]:
        frame = select([headings[position] for position in positions])
        return {
            position: Cells.of(_as_text(column), (labels or {}).get(column.name), column.dtype.is_numeric())
            for position, column in zip(positions, frame, strict=True)
        }

    return RawTable(name, headings, read, lambda row: f"row {row + 1}")


def open_frame(frame: object) -> RawTable:
    """A Polars or pandas frame."""
    if isinstance(frame, pl.DataFrame):
        return _table("the table", frame.columns, lambda names: frame[names])
    if not hasattr(frame, "reset_index") or not hasattr(frame, "columns"):
        raise InputError(f"Expected a path, or a pandas or Polars frame, and found {type(frame).__name__}.")
    flat = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)  # type: ignore[attr-defined]

    def select(names: list[str]) -> pl.DataFrame:
        mixed = {name: "string" for name in names if flat[name].dtype == object}
        return pl.DataFrame(flat[names].astype(mixed))

    return _table("the table", list(flat.columns), select)


def open_parquet(path: Path) -> RawTable:
    scan = pl.scan_parquet(path.resolve(), glob=False)
    limits.check(str(path), scan.select(pl.len()).collect().item(), limits.ROWS, "rows")
    return _table(str(path), scan.collect_schema().names(), lambda names: scan.select(names).collect())


def open_statistical(path: Path, encoding: str) -> RawTable:
    """A SAS, SPSS or Stata file, with its value labels. Its own missing values are missing."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(f'{path} needs pyreadstat. In the project\'s folder, run: pip install ".[stats]"') from None
    reader = getattr(pyreadstat, f"read_{STATISTICAL[path.suffix.lower()]}")
    try:
        frame, about = reader(path, output_format="polars", **({} if encoding == "utf-8" else {"encoding": encoding}))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read: {error}.\nSave it again, or name its --encoding.") from None
    labels = {
        name: {str(code).removesuffix(".0"): label for code, label in meanings.items()}
        for name, meanings in about.variable_value_labels.items()
    }
    return _table(str(path), frame.columns, lambda names: frame[names], labels)
