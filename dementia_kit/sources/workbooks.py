"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from dementia_kit.errors import InputError, listed, unknown
from dementia_kit.sources import limits
from dementia_kit.sources.cells import HEADER_SEARCH_ROWS, Cells, RawTable, header_row


def _text(cell: object) -> str:
    """A cell as it was typed. Excel stores 7 as 7.0, and keeps only 15 digits of a longer number."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else str(cell)


def _has_point(cell: object) -> bool:
    return isinstance(cell, float) and not cell.is_integer()


def open_workbook(path: Path, sheet: str | None, expected: Collection[str]) -> RawTable:
    """The sheet named, or else the only one that holds the expected headings."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check(str(path), size, limits.unpacked_limit(path.stat().st_size), "bytes once unpacked")
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise unknown(f"sheet in {path}", sheet, book.sheet_names)
            names = book.sheet_names if sheet is None else [sheet]
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
            }
    except CalamineError as error:
        raise InputError(f"{path} is not a workbook that can be read: {error}.\nSave it again as .xlsx.") from None
    headers = {
        name: header_row([[_text(cell) for cell in row] for row in rows[:HEADER_SEARCH_ROWS]], expected)
        for name, rows in sheets.items()
    }
    filled = {name: known for name, (_, (known, cells)) in headers.items() if cells}
    if not filled:
        raise InputError(f"{path} is empty. Expected a header and a row for each visit.")
    likely = [name for name, known in filled.items() if 2 * known >= max(filled.values())]
    if len(likely) > 1:
        raise InputError(f"{path} has tables on the sheets {listed(likely)}. Choose one with --sheet.")
    rows, top = sheets[likely[0]], headers[likely[0]][0]

    def read(positions: Sequence[int]) -> dict[int, Cells]:
        columns = {position: [row[position] for row in rows[top + 1 :]] for position in positions}
        return {
            position: Cells.of(pl.Series(map(_text, cells), dtype=pl.String), typed=any(map(_has_point, cells)))
            for position, cells in columns.items()
        }

    return RawTable(str(path), [_text(cell).strip() for cell in rows[top]], read, lambda row: f"row {row + top + 2}")
