"""The look of every figure. Colours are Okabe and Ito's, and markers differ too."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#7a8491"
_MARKERS = "os^DvPX"
_WIDTH = 9.2  # inches
_STYLE: Any = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "dementia-kit",
}


@contextmanager
def style() -> Iterator[None]:
    """Draw inside this. Text stays text in the SVG, so the browser's fonts supply glyphs that ours lack."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def wrapped(text: str, width: int = 26) -> str:
    return textwrap.fill("".join(filter(str.isprintable, text)), width, max_lines=2, placeholder="…")


def panels(titles: Sequence[str], across: int = 4, height: float = 2.3, **sharing: Any) -> tuple[Figure, list[Axes]]:
    across = 3 if across == 4 and len(titles) in (5, 6, 9) else min(across, len(titles))
    down = -(-len(titles) // across)
    figure = Figure((min(_WIDTH, 4.6 * across), height * down + 0.6), layout="constrained")
    axes = list(figure.subplots(down, across, squeeze=False, **sharing).flat)
    for spare in axes[len(titles) :]:
        spare.remove()
    for one, title in zip(axes, titles, strict=False):
        one.set_title(wrapped(title, 100 // max(across, 2)))
        one.yaxis.set_major_locator(MaxNLocator(5))
    return figure, axes[: len(titles)]


def finish(figure: Figure, x: str = "", y: str = "") -> Figure:
    """Shared labels, and one legend for all panels."""
    entries = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(
            entries.values(),
            [wrapped(label, 40) for label in entries],
            loc="outside upper center",
            ncols=min(len(entries), 2 if figure.get_figwidth() < 5 else 4),
        )
    if x:
        figure.supxlabel(x, fontsize=9)
    if y:
        figure.supylabel(y, fontsize=9)
    return figure


def course(axes: Axes, rows: pl.DataFrame, label: str, number: int) -> None:
    """A group's `observed` means as markers, and its `forecast` means as a line, over `years`."""
    axes.plot(rows["years"], rows["observed"], linestyle="", label=label, **look(number))
    axes.plot(rows["years"], rows["forecast"], color=look(number)["color"], linewidth=1.3)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def whiskers(rows: pl.DataFrame) -> np.ndarray:
    """How far each interval reaches below and above its value."""
    value, low, high = (rows[name].to_numpy() for name in ("value", "low", "high"))
    return np.nan_to_num([value - low, high - value]).clip(0)  # type: ignore[no-any-return]


def matrix(axes: Axes, shares: np.ndarray, labels: Sequence[Sequence[str]], levels: Sequence[str]) -> None:
    """A square table of cells, shaded by their share of the row."""
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.15, edgecolors="white")
    for (row, column), share in np.ndenumerate(shares):
        axes.text(
            column + 0.5,
            row + 0.5,
            labels[row][column],
            ha="center",
            va="center",
            fontsize=8,
            color="white" if share > 0.65 else "black",
        )
    names, places = [wrapped(level, 18) for level in levels], np.arange(len(levels)) + 0.5
    axes.set_xticks(places, names, **({"rotation": 35, "ha": "right"} if len(levels) > 3 else {}))  # type: ignore[arg-type]
    axes.set_yticks(places, names)
    axes.set_ylim(len(levels), 0)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def svg_of(figure: Figure, simulated: bool) -> bytes:
    if simulated:
        strip = 0.15 / figure.get_figheight()
        figure.set_layout_engine("constrained", rect=(0, strip, 1, 1 - strip))
        figure.text(0.995, 0.005, "Simulated data", ha="right", va="bottom", in_layout=False, color=GREY, fontsize=7.5)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return buffer.getvalue()
