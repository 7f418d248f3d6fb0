"""From a cohort's columns to a panel's z-scores and back. It is fitted on training people."""

from functools import cached_property

import numpy as np
import polars as pl

from dementia_kit.arrays import Bools, Floats, Ints
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import unknown
from dementia_kit.models.panel import Layout, Panel
from dementia_kit.models.recipe import Recipe
from dementia_kit.settings import Settings
from dementia_kit.sources.spelling import fold

_FEWEST_CONTROLS = 20
_FEWEST_IN_A_CATEGORY = 5  # people: rarer levels teach nothing, and could name someone
_MOST_CATEGORIES = 30
_FURTHEST = 1e6  # standard deviations


class Number(Settings):
    name: str
    mean: float
    sd: float
    static: bool = False
    forecast: bool = False
    group: str = ""
    range: tuple[float, float] | None = None
    step: float = 0  # what every training value is a multiple of, or 0

    def encode(self, values: Floats) -> Floats:
        return ((values - self.mean) / self.sd).clip(-_FURTHEST, _FURTHEST)

    def decode(self, scores: Floats) -> Floats:
        return np.clip(self.mean + self.sd * scores.astype(float), *(self.range or (-np.inf, np.inf)))  # type: ignore[no-any-return]


class Category(Settings):
    name: str
    levels: tuple[str, ...]
    static: bool


def _codes(column: pl.Series, levels: tuple[str, ...]) -> Ints:
    """Each value's place among `levels`: -1 where blank, -2 where it is none of them."""
    places = {fold(level): place for place, level in enumerate(levels)}
    column = column.cast(pl.String)
    codes = {text: places.get(fold(text), -2) for text in column.drop_nulls().unique()}
    return column.replace_strict(codes, default=-1, return_dtype=pl.Int64).fill_null(-1).to_numpy()


def _scale(values: pl.Series, controls: pl.Series | None) -> dict[str, float]:
    usual = values if controls is None else values.filter(controls)
    if usual.count() < _FEWEST_CONTROLS or usual.n_unique() - usual.has_nulls() < 2:
        usual = values
    seen = usual.drop_nulls().to_numpy()
    return {"mean": float(seen.mean()), "sd": float(seen.std()) if np.ptp(seen) > 0 else 1.0}


def _step(values: pl.Series) -> float:
    seen = values.drop_nulls().unique().to_numpy()
    return next((step for step in (1.0, 0.5) if not (seen % step).any()), 0)


def _common_levels(visits: pl.DataFrame, name: str) -> tuple[str, ...]:
    counts = visits.drop_nulls(name).group_by(level=name).agg(people=pl.col("person").n_unique())
    common = counts.filter(pl.col("people") >= _FEWEST_IN_A_CATEGORY).sort(-pl.col("people").cast(int), "level")
    return tuple(common["level"][:_MOST_CATEGORIES])


class Coding(Settings):
    """Variables that the training people never showed are left out."""

    numbers: tuple[Number, ...]
    categories: tuple[Category, ...]
    age: Number | None
    levels: tuple[str, ...]
    onset: tuple[str, ...]
    deaths: bool

    @classmethod
    def fit(cls, cohort: Cohort, recipe: Recipe) -> Coding:
        visits, levels, declared = cohort.visits, cohort.levels, cohort.source.variables
        controls = (
            (visits["status"] == levels[0]).fill_null(False)
            if levels and recipe.fitting.normalise == "controls"
            else None
        )
        numbers, categories = [], []
        for name in (name for name in recipe.variables if visits[name].count()):
            own = declared[name]
            if own.kind == "number":
                facts = own.model_dump(include={"static", "forecast", "range"}) | _scale(visits[name], controls)
                numbers.append(Number(name=name, group=own.group or "", step=_step(visits[name]), **facts))
            elif common := _common_levels(visits.select("person", name), name):
                categories.append(Category(name=name, levels=common, static=own.static))
        for level in set(recipe.fitting.onset) - set(levels):
            raise unknown("status", level, levels)
        aged = "age" in visits and visits["age"].count()
        return cls(
            numbers=tuple(numbers),
            categories=tuple(categories),
            age=Number(name="age", **_scale(visits["age"], None)) if aged else None,
            levels=levels,
            onset=recipe.fitting.onset or cohort.onset,
            deaths="died" in cohort.people and bool(cohort.people["died"].any()),
        )

    @property
    def targets(self) -> list[Number]:
        return [number for number in self.numbers if number.forecast]

    @cached_property
    def layout(self) -> Layout:
        columns: list[Number | Category] = [*self.numbers, *(one for one in self.categories for _ in one.levels)]
        return Layout(
            variables=tuple(column.name for column in columns),
            static=np.array([column.static for column in columns], bool),
            targets=np.flatnonzero([number.forecast for number in self.numbers]),
            groups=tuple(target.group for target in self.targets),
            levels=len(self.levels),
            onset=np.isin(self.levels, self.onset),
            deaths=self.deaths,
            age_unit=self.age.sd if self.age else 1.0,
        )

    def novel(self, cohort: Cohort) -> Bools:
        """The visits that hold a category which the training people lacked."""
        strange = [
            _codes(cohort.visits[one.name], one.levels) == -2 for one in self.categories if one.name in cohort.visits
        ]
        return np.any([np.zeros(cohort.visits.height, bool), *strange], axis=0)

    def encode(self, cohort: Cohort) -> Panel:
        """A column that the cohort lacks is unobserved, and so is a category that the training people lacked."""
        visits, people = cohort.visits, cohort.people

        def column(table: pl.DataFrame, name: str) -> pl.Series:
            return table[name] if name in table else pl.repeat(None, table.height, dtype=pl.Float64, eager=True)

        values = np.empty((visits.height, len(self.layout.variables)), np.float32)
        for place, number in enumerate(self.numbers):
            values[:, place] = number.encode(column(visits, number.name).to_numpy())
        for category in self.categories:
            codes, start = (
                _codes(column(visits, category.name), category.levels)[:, None],
                self.layout.variables.index(category.name),
            )
            values[:, start : start + len(category.levels)] = np.where(
                codes >= 0, codes == np.arange(len(category.levels)), np.nan
            )
        return Panel(
            self.layout,
            cohort.person_of,
            visits["years"].to_numpy(),
            self.age.encode(column(visits, "age").to_numpy()) if self.age else np.full(visits.height, np.nan),
            np.maximum(_codes(column(visits, "status"), self.levels), -1),
            values,
            column(people, "died").cast(pl.Boolean).fill_null(False).to_numpy(),
            column(people, "followed").to_numpy(),
        )
