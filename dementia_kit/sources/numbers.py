"""Text to numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable
from typing import Literal

import polars as pl

from dementia_kit.sources.cells import Cells
from dementia_kit.sources.spelling import tidy

Mark = Literal["point", "comma"]

# "1,234" and "1.234" alike are a thousand and more under one mark, and just over one under the other.
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_WRITTEN = {
    "point": r"^[+-]?(\d*|[1-9]\d{0,2}([,' ]\d{3})+)(\.\d*)?([eE][+-]?\d+)?$",
    "comma": r"^[+-]?(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d*)?([eE][+-]?\d+)?$",
}
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


def marks_shown(columns: Iterable[Cells]) -> set[Mark]:
    """The decimal marks that some cell can only be read with."""
    texts = [cells.texts for cells in columns if not cells.typed]
    if not texts:
        return set()
    text = pl.concat(texts).str.strip_chars()
    text = text.filter(text.str.contains(r"[.,]") & text.str.contains(r"\d"))
    text = text.str.replace_all(r"\s", " ").filter(~text.str.contains(_EITHER))
    marks: tuple[Mark, ...] = ("point", "comma")
    return {mark for mark in marks if text.str.contains(_WRITTEN[mark]).any()}


def open_to_doubt(texts: pl.Series, separator: str) -> pl.Series:
    """Cells that need a known decimal mark. A point is only in doubt where semicolons hint at European habits."""
    text = texts.str.strip_chars()
    return text.str.contains(_EITHER) & (text.str.contains(",", literal=True) | (separator == ";"))


def _number(text: str, mark: Mark) -> float | None:
    text = tidy(text).replace("−", "-").replace("’", "'")
    if text.casefold() in _TRUTH:
        return _TRUTH[text.casefold()]
    if not re.search(r"\d", text.lower().partition("e")[0]) or not re.match(_WRITTEN[mark], text):
        return None
    return float(re.sub(r"[,' ]", "", text) if mark == "point" else re.sub(r"[.' ]", "", text).replace(",", "."))


def parse_numbers(texts: pl.Series, mark: Mark) -> pl.Series:
    """Finite numbers, and null for all other text."""
    plain = texts.str.replace(r"^.*\..*$", "").str.replace(",", ".") if mark == "comma" else texts
    numbers = plain.str.strip_chars().cast(pl.Float64, strict=False)
    if len(odd := numbers.is_null().arg_true()):
        numbers.scatter(odd, pl.Series([_number(text, mark) for text in texts.gather(odd)], dtype=pl.Float64))
    # Beyond this, a value's square overflows the arithmetic of a model.
    return numbers.set(~(numbers.abs() < 1e18).fill_null(False), None)
