"""A file in the layout of NACC's investigator file.

`uds_layout.csv` gives each column's place, its valid values, its codes for "unknown" and "not done for a cognitive
reason", and the form versions and packets that collect it. Columns that the disease does not touch hold valid noise.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from dementia_kit.arrays import Floats
from dementia_kit.simulation import disease, uds_course

_PEOPLE_AT_ONCE = 15_000
_NOT_COLLECTED = -4
_OLD_BATTERY = ("NACCMMSE", "MMSEORDA", "MMSEORLO", "PENTAGON", "LOGIMEM", "MEMUNITS", "DIGIF", "DIGIB", "BOSTON")
_NEW_BATTERY = ("MOCA", "NACCMOCA", "CRAFT", "DIGFOR", "DIGBAC", "MINT")
_CDR_BOXES = ("MEMORY", "ORIENT", "JUDGMENT", "COMMUN", "HOMEHOBB", "PERSCARE")
_FAQ = ("BILLS", "TAXES", "SHOPPING", "GAMES", "STOVE", "MEALPREP", "EVENTS", "PAYATTN", "REMDATES", "TRAVEL")
# The mean at severity 0 and the logits for each unit of severity, where the general rule would be far off.
_CURVES = {
    "NACCMMSE": (29.2, -1.0),
    "NACCMOCA": (26.7, -0.9),
    "MOCATOTS": (26.5, -0.9),
    "LOGIMEM": (14.5, -0.9),
    "MEMUNITS": (13.5, -1.3),
    "CRAFTURS": (16.5, -0.9),
    "CRAFTDRE": (15.5, -1.3),
    "BOSTON": (28, -0.8),
    "MINTTOTS": (30.3, -0.8),
    "ANIMALS": (22, -0.4),
    "VEG": (15.5, -0.4),
    "TRAILA": (28, 0.5),
    "TRAILB": (70, 0.9),
    **dict.fromkeys((*_CDR_BOXES, *_FAQ), (0.03, 1.7)),
}


class _Filler:
    """Fills columns for some people's attended visits."""

    def __init__(self, rng: Generator, visits: pl.DataFrame, header: pl.DataFrame) -> None:
        self.rng, self.count = rng, visits.height
        self.person = visits["index"].rle_id().to_numpy()
        self.old_battery = visits["old_battery"].to_numpy()
        self.severity = visits["severity"].to_numpy()
        self.autopsied = header["NACCAUTP"].to_numpy() == 1
        self.forms = visits.select(
            pl.col("version").cast(pl.String).str.strip_suffix(".0") + pl.col("packet")
        ).to_series()
        reserve = visits["site_effect"].to_numpy() - 0.03 * (visits["education"].to_numpy() - 13)
        self.ability = self.severity + reserve + self.trait(0.2) + rng.normal(0, 0.1, self.count)

    def trait(self, spread: float) -> Floats:
        return self.rng.normal(0, spread, self.person[-1] + 1)[self.person]  # type: ignore[no-any-return]

    def collected(self, column: dict[str, Any]) -> NDArray[np.bool_]:
        asked = (
            self.forms.is_in(column["packets"].split()).to_numpy() if column["packets"] else np.ones(self.count, bool)
        )
        if column["name"].startswith(_OLD_BATTERY):
            return asked & self.old_battery
        if column["name"].startswith(_NEW_BATTERY):
            return asked & ~self.old_battery
        return asked & self.autopsied if column["role"] == "autopsy" else asked

    def measure(self, column: dict[str, Any]) -> tuple[Floats, Floats]:
        """A test or rating as the file holds it, and its true value, which is NaN wherever the file holds a code."""
        low, high, better = column["low"], column["high"], column["role"] == "better"
        healthy, slope = _CURVES.get(column["name"], (0.8 * high, -0.6) if better else (low + 0.05 * (high - low), 0.5))
        value = disease.score(self.rng, self.ability + self.trait(0.25), low, high, healthy, slope)
        steps = np.array(column["values"].split(), float) if column["values"] else np.arange(low, high + 1)
        value = steps[np.searchsorted((steps[1:] + steps[:-1]) / 2, value)]
        code, chance = np.full(self.count, np.nan), self.rng.random(self.count)
        if column["unknown"] is not None and column["name"] not in _CDR_BOXES:
            code[chance < 0.02] = column["unknown"]
        if column["name"] in _FAQ:
            code[chance > 0.96] = 8
        if column["skipped"] is not None:
            code[1 - chance < disease.logistic(1.8 * (self.severity - 4.2))] = column["skipped"]
        code[~self.collected(column)] = _NOT_COLLECTED
        return np.where(np.isnan(code), value, code), np.where(np.isnan(code), value, np.nan)

    def noise(self, column: dict[str, Any]) -> Floats:
        low = column["low"] or 0
        high = low + 1 if column["high"] is None else column["high"]
        chance = self.rng.random(self.person[-1] + 1)[self.person] if column["static"] else self.rng.random(self.count)
        if column["values"]:
            steps = np.array(column["values"].split(), float)
            value = steps[(chance**4 * len(steps)).astype(int)]
        else:
            value = np.ceil(low + chance * (np.floor(high) - low))
        return np.where(self.collected(column), value, _NOT_COLLECTED)

    def text(self, name: str) -> pl.Series:
        notes = pl.Series(name, [None, "see notes, page 2", 'said "unsure"'])
        return notes.gather(np.digitize(self.rng.random(self.count), [0.99, 0.995]))


def _compact(name: str, values: Floats) -> pl.Series:
    whole = values.astype(np.int16)
    return pl.Series(name, whole if (whole == values).all() else values)


def _fill(rng: Generator, scheduled: pl.DataFrame, layout: list[dict[str, Any]]) -> tuple[pl.DataFrame, pl.DataFrame]:
    visits = scheduled.filter("attended")
    header = uds_course.header_columns(visits)
    filler = _Filler(rng, visits, header)
    cells, truth = header.to_dict(), {}
    for column in layout:
        name = column["name"]
        if name in cells:
            continue
        if column["role"] == "text":
            cells[name] = filler.text(name)
        elif column["role"] in ("better", "worse"):
            written, truth[name] = filler.measure(column)
            cells[name] = _compact(name, written)
        else:
            cells[name] = _compact(name, filler.noise(column))
    truth |= {"CDRSUM": np.sum([truth[box] for box in _CDR_BOXES], axis=0), "CDRGLOB": truth["MEMORY"]}
    cells |= {name: _compact(name, np.nan_to_num(truth[name], nan=_NOT_COLLECTED)) for name in ("CDRSUM", "CDRGLOB")}
    scores = visits.select("person", "visit").hstack(pl.DataFrame(truth, nan_to_null=True).cast(pl.Float32))
    raw = pl.DataFrame([cells[column["name"]] for column in layout])
    return raw[rng.permutation(raw.height)], scores


def simulate_uds(people: int, seed: int) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Pieces of the raw table, each with its truth: every scheduled visit, its latent state and its true scores."""
    rng = np.random.default_rng(seed)
    numbers = dict.fromkeys(("low", "high", "unknown", "skipped"), pl.Float64)
    layout = pl.read_csv((Path(__file__).parent / "uds_layout.csv").read_bytes(), schema_overrides=numbers).to_dicts()
    visits = uds_course.course(rng, people)
    for start in range(0, people, _PEOPLE_AT_ONCE):
        scheduled = visits.filter(pl.col("index").is_between(start, start + _PEOPLE_AT_ONCE, closed="left"))
        raw, scores = _fill(rng, scheduled, layout)
        yield raw, scheduled.drop("index").join(scores, on=["person", "visit"], how="left", maintain_order="left")
