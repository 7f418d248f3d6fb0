"""Progress and notes on standard error, and tables on standard output. Users' text is never read as markup."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click
lazy import polars as pl
lazy from rich import box
lazy from rich import progress as bars
lazy from rich.console import Console
lazy from rich.table import Column, Table
lazy from rich.text import Text

from dementia_kit import progress

_SECONDS_BETWEEN_LINES = 15


def _plain(text: object) -> str:
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in str(text))


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"{'Warning' if record.levelno > logging.INFO else 'Note'}: {_plain(record.getMessage())}", err=True)


@contextmanager
def _bar(label: str, total: float) -> Iterator[progress.Advance]:
    columns = (
        bars.TextColumn(label, markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("left"),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, speed_estimate_period=86_400) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)


@contextmanager
def _lines(label: str, total: float) -> Iterator[progress.Advance]:
    """For a log file: a line now and then."""
    start = said = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, said
        done += amount
        if (now := time.monotonic()) - said > _SECONDS_BETWEEN_LINES and 0 < done < total:
            click.echo(f"{label}: {done / total:.0%}, about {(now - start) * (total / done - 1):.0f} s left", err=True)
            said = now

    yield advance


@contextmanager
def attached() -> Iterator[None]:
    """Show the library's progress and notes."""
    handler, token, level = _Notes(), progress.display.set(_bar if sys.stderr.isatty() else _lines), progress.log.level
    progress.log.addHandler(handler)
    progress.log.setLevel(logging.INFO)
    try:
        yield
    finally:
        progress.log.removeHandler(handler)
        progress.log.setLevel(level)
        progress.display.reset(token)


def say(text: str) -> None:
    click.echo(_plain(text))


def show(table: pl.DataFrame, title: str) -> None:
    if table.is_empty():
        return
    columns = (
        Column(Text(_plain(name)), justify="right" if kind.is_numeric() else "left", overflow="fold")
        for name, kind in table.schema.items()
    )
    drawn, above = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True), None
    for row in table.rows():
        cells = [
            ""
            if cell is None
            else f"{cell:,}"
            if isinstance(cell, int)
            else f"{cell:.4g}"
            if isinstance(cell, float)
            else _plain(cell)
            for cell in row
        ]
        drawn.add_row(*map(Text, ["" if row[0] == above else cells[0], *cells[1:]]))
        above = row[0]
    say(title)
    Console(width=None if sys.stdout.isatty() else 170).print(drawn)
