"""One offline HTML page of text, tables and figures. Whatever text it is given stays text."""

import base64
import html
import re
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from dementia_kit import outputs
from dementia_kit.reports.drawing import svg_of

_WITH_INTERVAL = re.compile(r"(\S+) (\(\S+ to \S+\))")


@dataclass(frozen=True)
class Block:
    kind: str
    text: str
    name: str = ""
    svg: bytes = b""
    shown: pl.DataFrame = field(default_factory=pl.DataFrame)
    data: pl.DataFrame | None = None  # what goes in the CSV

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.svg).decode()

    @property
    def rows(self) -> list[list[tuple[str, str]]]:
        """Each cell's text and any interval after it. The first column is blank where it repeats the row above."""
        rows = [["" if cell is None else str(cell) for cell in row] for row in self.shown.rows()]
        rows = [
            ["" if above and above[0] == row[0] else row[0], *row[1:]]
            for above, row in zip([None, *rows], rows, strict=False)
        ]
        return [
            [(found[1], found[2]) if (found := _WITH_INTERVAL.fullmatch(cell)) else (cell, "") for cell in row]
            for row in rows
        ]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


@dataclass
class Page:
    title: str
    about: str
    simulated: bool = False
    cautions: tuple[str, ...] = ()
    footer: str = ""
    sections: list[Section] = field(default_factory=list)

    def section(self, title: str) -> None:
        """Start a section. One that stays empty is left out."""
        self.sections.append(Section(title))

    def text(self, text: str, kind: str = "text") -> None:
        self.sections[-1].blocks.append(Block(kind, text))

    def _marked(self, caption: str, data: pl.DataFrame, ours: bool = True) -> tuple[str, pl.DataFrame]:
        if not (self.simulated and ours):
            return caption, data
        return f"Simulated data. {caption}", data.with_columns(data=pl.lit("simulated"))

    def table(
        self, name: str, caption: str, shown: pl.DataFrame, data: pl.DataFrame | None = None, *, ours: bool = True
    ) -> None:
        """Add a table, unless it is empty. `ours` is false for published figures."""
        if shown.height:
            caption, data = self._marked(caption, shown if data is None else data, ours)
            self.sections[-1].blocks.append(Block("table", caption, name, shown=shown, data=data))

    def figure(self, name: str, caption: str, figure: Figure, data: pl.DataFrame) -> None:
        """Add a figure, and the numbers behind it."""
        caption, data = self._marked(caption, data)
        self.sections[-1].blocks.append(Block("figure", caption, name, svg_of(figure, self.simulated), data=data))

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {
            block.name: block.data for section in self.sections for block in section.blocks if block.data is not None
        }

    def html(self) -> str:
        template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        return environment.from_string(template).render(
            page=self, sections=[one for one in self.sections if one.blocks]
        )

    def write(self, folder: Path) -> None:
        """Write `report.html`, each table as CSV and each figure as SVG."""
        (folder / "report.html").write_text(self.html(), encoding="utf-8")
        for name in ("tables", "figures"):
            (folder / name).mkdir()
        for name, table in self.tables.items():
            outputs.write_csv(table, folder / "tables" / f"{name}.csv")
        for block in (block for section in self.sections for block in section.blocks if block.svg):
            (folder / "figures" / f"{block.name}.svg").write_bytes(block.svg)

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox srcdoc="{html.escape(self.html())}" style="width: 100%; height: 40rem; border: '
            '0"></iframe>'
        )
