"""Writing files and folders: whole or not at all, and never over anything that dkit did not write.

A file is ours while its SHA-256 stands in the ledger of its folder, so a file that someone has edited is theirs.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
lazy from xlsxwriter import Workbook

from dementia_kit.errors import InputError, listed

Location = str | os.PathLike[str]

LEDGER = ".dkit-written"
_FILE_BROWSER_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
TABLE_FORMATS = (".csv", ".parquet", ".xlsx")
_EXCEL_ROWS = 1_048_575

# Text that a spreadsheet would run, after any apostrophes. We write one more apostrophe, and take it off on reading.
FORMULA = r"^'*[=+\-@\t\r]"
_PLAIN_NUMBER = r"^-\d+(\.\d+)?$"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files(folder: Path) -> list[Path]:
    skipped = {LEDGER, *_FILE_BROWSER_LITTER}
    return sorted(path for path in folder.rglob("*") if not path.is_dir() and path.name not in skipped)


def _ledger(folder: Path) -> list[str]:
    return (folder / LEDGER).read_text().split() if (folder / LEDGER).is_file() else []


def check_replaceable(path: Location, *, folder: bool) -> Path:
    """The real path, if nothing there would be lost. Call it before long work as well, to refuse early."""
    target = Path(path).resolve()
    if not target.exists():
        return target
    if target.is_dir() != folder:
        raise InputError(f"{path} is a {'file' if folder else 'folder'}. Choose another name with -o.")
    if target == Path.cwd():
        raise InputError("The output cannot be the current folder. Name a new one with -o.")
    ours = _ledger(target if folder else target.parent)
    files = _files(target) if folder else [target]
    foreign = [file.name for file in files if not ours or not file.is_file() or sha256(file) not in ours]
    if foreign:
        raise InputError(
            f"{path}: dkit did not write {listed(foreign, 3)}, or it has been edited since, so it is left as it is.\n"
            "Move it away, or choose another name with -o."
        )
    return target


@contextmanager
def _staging(target: Path) -> Iterator[Path]:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".dkit-", dir=target.parent) as staging:
            yield Path(staging)
    except OSError as error:
        raise InputError(
            f"{target} could not be written: {error.strerror or error}. Earlier output is as it was.\n"
            "Free some space, or choose another place with -o."
        ) from error


@contextmanager
def new_folder(path: Location, marker: str) -> Iterator[Path]:
    """An empty folder that takes the place of `path` once the block ends. `marker` is the file that its kind holds."""
    with _staging(check_folder(path, marker)) as staging:
        draft, earlier = staging / "draft", staging / "earlier"
        draft.mkdir()
        yield draft
        (draft / LEDGER).write_text("".join(f"{sha256(file)}\n" for file in _files(draft)))
        target = check_folder(path, marker)
        if target.exists():
            target.rename(earlier)
        try:
            draft.rename(target)
        except BaseException:
            if earlier.exists():
                earlier.rename(target)
            raise


def check_folder(path: Location, marker: str) -> Path:
    """As `check_replaceable`; and a model never takes the place of a cohort, nor any kind that of another."""
    target = check_replaceable(path, folder=True)
    if _files(target) and not (target / marker).exists():
        raise InputError(f"{path} holds output of another kind (it has no {marker}). Choose another name with -o.")
    return target


@contextmanager
def new_file(path: Location) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` once the block ends."""
    target = check_replaceable(path, folder=False)
    with _staging(target) as staging:
        draft = staging / target.name
        yield draft
        with (target.parent / LEDGER).open("a") as ledger:
            ledger.write(f"{sha256(draft)}\n")
        draft.replace(target)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def write_manifest(folder: Path, name: str, version: int, content: dict[str, Any]) -> None:
    """Write a folder's main JSON file last: it names the format and holds the hash of every file before it."""
    files = {file.relative_to(folder).as_posix(): sha256(file) for file in _files(folder)}
    write_json(folder / name, {"format": version, **content, "files": files})


@contextmanager
def opened(path: Location, name: str, version: int, advice: str) -> Iterator[dict[str, Any]]:
    """The manifest of a stored folder. One that is absent, damaged or of a newer format is refused by name."""
    folder, kind = Path(path), name.removesuffix(".json")
    if not (folder / name).is_file():
        raise InputError(f"{folder} is not a {kind}: it holds no {name}.\n{advice}")
    try:
        manifest = json.loads((folder / name).read_text(encoding="utf-8"))
        if manifest["format"] > version:
            raise InputError(
                f"{folder} is a {kind} of format {manifest['format']}, and this release reads up to format {version}.\n"
                "Upgrade dementia-kit."
            )
        for file, digest in manifest["files"].items():
            if not (folder / file).is_file() or sha256(folder / file) != digest:
                raise ValueError(f"{file} is missing or has changed")
        yield manifest
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, OSError) as error:
        raise InputError(f"The {kind} {folder} is damaged: {str(error)[:300]}.\n{advice}") from error


def check_table_path(path: Location) -> None:
    if Path(path).suffix.lower() not in TABLE_FORMATS:
        raise InputError(f"{path}: expected a name that ends in {listed(TABLE_FORMATS)}.")
    check_replaceable(path, folder=False)


def _inert(text: pl.Expr) -> pl.Expr:
    risky = text.str.contains(FORMULA) & ~text.str.contains(_PLAIN_NUMBER)
    return pl.when(risky).then("'" + text).otherwise(text)


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """A CSV in which no cell or heading is a formula."""
    texts = [name for name, kind in table.schema.items() if kind in (pl.String, pl.Enum, pl.Categorical)]
    table = table.with_columns(_inert(pl.col(name).cast(pl.String)).alias(name) for name in texts)
    table.rename(lambda name: f"'{name}" if re.match(FORMULA, name) else name).write_csv(path)


def write_table(table: pl.DataFrame, path: Location) -> None:
    """Write a table in the format that its name asks for."""
    check_table_path(path)
    with new_file(path) as draft:
        match draft.suffix.lower():
            case ".csv":
                write_csv(table, draft)
            case ".parquet":
                table.write_parquet(draft)
            case _:
                _write_sheet(table, draft)


def _write_sheet(table: pl.DataFrame, path: Path) -> None:
    if table.height > _EXCEL_ROWS:
        raise InputError(f"A sheet holds {_EXCEL_ROWS:,} rows, and this table has {table.height:,}. Write .csv.")
    with Workbook(path, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        # Left alone, XlsxWriter turns text such as "{=A1}" into a formula, whatever its options say.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        for number, row in enumerate([table.columns, *table.iter_rows()]):
            sheet.write_row(number, 0, row)
