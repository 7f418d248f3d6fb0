"""Tables of scores from tables of forecasts.

A table of predictions has one row for each model and pair of visits: `model`, `person`, `fold`, `origin_years`,
`years_ahead`, `origin_status`, `at_risk`, `status` and `p_LEVEL`; and for each variable `NAME`, `NAME_lo`, `NAME_hi`,
`NAME_observed` and `NAME_last`. Every model has the same pairs, in the same order.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from dementia_kit.arrays import Bools, Floats, Ints
from dementia_kit.evaluation.bootstrap import Sample, interval, resample_counts
from dementia_kit.evaluation.metrics import HIGHER_IS_BETTER, status_metrics, value_metrics
from dementia_kit.evaluation.survival import risk_metrics

_BAND_EDGES = (1.5, 3.5, 5.5, 10.5)  # between whole years, where yearly visits do not fall
BANDS = ("0-1.5", "1.5-3.5", "3.5-5.5", "5.5-10.5", "over 10.5")
SCHEMA: dict[str, Any] = (
    dict.fromkeys(("model", "by", "group", "target", "metric"), pl.String)
    | dict.fromkeys(("value", "low", "high", "gain", "gain_low", "gain_high"), pl.Float64)
    | dict.fromkeys(("people", "forecasts"), pl.Int64)
)

Group = tuple[str, str, Bools]  # what divides the pairs, the group's name, and its pairs


def band_of(horizon: Floats) -> Ints:
    return np.searchsorted(_BAND_EDGES, horizon)


def _rows(
    draws: Mapping[str, Mapping[str, Floats]], reference: str, sample: Sample, *labels: str
) -> Iterator[list[Any]]:
    """Each model's metrics, with its paired gain over the reference: positive where it is better."""
    for model, metrics in draws.items():
        for metric, own in metrics.items():
            gain: Sequence[float | None] = [None] * 3
            if model != reference and metric in draws.get(reference, ()):
                gain = interval((own - draws[reference][metric]) * (1 if metric in HIGHER_IS_BETTER else -1))
            yield [model, *labels, metric, *interval(own), *gain, sample.people, len(sample.person)]


def _table(rows: list[list[Any]]) -> pl.DataFrame:
    numbers = pl.col(pl.Float64)
    return pl.DataFrame(rows, SCHEMA, orient="row").with_columns(pl.when(numbers.is_finite()).then(numbers))


@dataclass(frozen=True)
class Scorer:
    predictions: pl.DataFrame
    levels: Sequence[str]
    targets: Sequence[str]
    reference: str = "carry-forward"

    @cached_property
    def models(self) -> dict[str, pl.DataFrame]:
        names = self.predictions["model"].unique(maintain_order=True)
        size = self.predictions.height // len(names)
        return {name: self.predictions.slice(place * size, size) for place, name in enumerate(names)}

    @property
    def pairs(self) -> pl.DataFrame:
        return next(iter(self.models.values()))

    @cached_property
    def person(self) -> Ints:
        return self.pairs["person"].rank("dense").to_numpy().astype(np.int64) - 1  # type: ignore[no-any-return]

    @cached_property
    def counts(self) -> Floats:
        return resample_counts(int(self.person.max()) + 1)

    @cached_property
    def actual(self) -> Ints:
        """Each pair's later status, or -1."""
        return (
            self.pairs["status"]
            .replace_strict(self.levels, range(len(self.levels)), default=-1)
            .fill_null(-1)
            .to_numpy()
        )

    @cached_property
    def chances(self) -> dict[str, Floats]:
        names = [f"p_{level}" for level in self.levels]
        given = {
            model: own for model, own in self.models.items() if names and names[0] in own and own[names[0]].count()
        }
        return {model: own.select(names).to_numpy(order="c") for model, own in given.items()}

    def groups(self) -> Iterator[Group]:
        """All pairs; each band of horizons; each status at the origin; and pairs whose status changed."""
        pairs = self.pairs
        yield "all", "all", np.ones(pairs.height, bool)
        bands = band_of(pairs["years_ahead"].to_numpy())
        yield from (("horizon", name, bands == band) for band, name in enumerate(BANDS))
        for level in self.levels:
            yield "origin", level, (pairs["origin_status"] == level).fill_null(False).to_numpy()
        if self.levels:
            yield "change", "changed", (pairs["origin_status"] != pairs["status"]).fill_null(False).to_numpy()

    def _status(self, by: str, group: str, chosen: Bools) -> Iterator[list[Any]]:
        # Those already diagnosed would flatter a pooled score, so they appear only under their own status.
        counted = True if by in ("origin", "change") else self.pairs["at_risk"].to_numpy()
        known = np.all([~np.isnan(chances[:, 0]) for chances in self.chances.values()], axis=0)
        if len(rows := np.flatnonzero(chosen & counted & known & (self.actual >= 0))):
            sample = Sample(self.person[rows], self.counts)
            draws = {
                model: status_metrics(sample, self.actual[rows], chances[rows])
                for model, chances in self.chances.items()
            }
            yield from _rows(draws, self.reference, sample, by, group, "status")

    def _values(self, name: str, groups: Sequence[Group]) -> Iterator[list[Any]]:
        given = {model: own for model, own in self.models.items() if name in own and own[name].count()}
        forecasts = {model: own[name].to_numpy() for model, own in given.items()}
        actual, last = (self.pairs[f"{name}_{kind}"].to_numpy() for kind in ("observed", "last"))
        covered = {
            model: own[f"{name}_observed"].is_between(own[f"{name}_lo"], own[f"{name}_hi"]).fill_null(False).to_numpy()
            for model, own in given.items()
            if f"{name}_lo" in own and own[f"{name}_lo"].count()
        }
        known = ~np.isnan(actual + sum(forecasts.values()))
        for by, group, chosen in groups:
            if len(rows := np.flatnonzero(chosen & known)):
                sample = Sample(self.person[rows], self.counts)
                draws = {
                    model: value_metrics(sample, actual[rows], own[rows], last[rows])
                    for model, own in forecasts.items()
                }
                for model in covered:
                    draws[model]["coverage"] = sample.means(covered[model][rows])[0]
                yield from _rows(draws, self.reference, sample, by, group, name)

    @np.errstate(divide="ignore", invalid="ignore")
    def scores(self, groups: Sequence[Group] | None = None) -> pl.DataFrame:
        """Each metric of each model in each group, with its 95% interval. An undefined one is null."""
        groups = list(self.groups()) if groups is None else groups
        rows = [row for group in groups for row in self._status(*group)] if self.chances else []
        return _table(rows + [row for name in self.targets if name in self.pairs for row in self._values(name, groups)])


@np.errstate(divide="ignore", invalid="ignore")
def score_risks(risks: pl.DataFrame, model: str) -> pl.DataFrame:
    """From one row for each person, target and horizon: `target`, `years_ahead`, `risk`, `time` and `event`."""
    rows: list[list[Any]] = []
    for (target, horizon), own in risks.group_by("target", "years_ahead", maintain_order=True):
        sample = Sample(np.arange(own.height), resample_counts(own.height))
        draws = risk_metrics(sample, own["time"].to_numpy(), own["event"].to_numpy(), own["risk"].to_numpy(), horizon)
        rows += _rows({model: draws}, model, sample, "risk", f"{horizon:g}", target)
    return _table(rows)
