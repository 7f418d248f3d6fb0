"""From members' raw forecasts to one calibrated forecast with intervals: written once, for every model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dementia_kit.arrays import Bools, Floats
from dementia_kit.evaluation.calibration import calibrated, fit_correction, mean_log_loss, member_weights
from dementia_kit.evaluation.intervals import Doubts, fit_widths, widths
from dementia_kit.models import Forecast, Pairs, Panel, Queries, State
from dementia_kit.models.coding import Coding

Members = dict[str, Forecast]


def _stacked(members: Members, kind: str) -> dict[str, Floats]:
    return {name: member.given()[kind] for name, member in members.items() if kind in member.given()}


def weighed(members: Members, weights: dict[str, dict[str, float]]) -> Forecast:
    return Forecast(
        **{
            kind: np.sum([share * members[name].given()[kind].astype(float) for name, share in shares.items()], axis=0)
            for kind, shares in weights.items()
        }
    )


@dataclass(frozen=True)
class Finisher:
    """Fits and applies the finish for queries about one panel."""

    coding: Coding
    panel: Panel
    queries: Queries
    novel: Bools  # for each visit

    def _medians(self, scores: Floats, rounded: Bools) -> Floats:
        """Forecasts in each variable's own unit and range."""
        columns = [target.decode(column) for target, column in zip(self.coding.targets, scores.T, strict=True)]
        steps = [target.step if chosen else 0 for target, chosen in zip(self.coding.targets, rounded, strict=True)]
        columns = [
            np.round(column / step) * step if step else column for column, step in zip(columns, steps, strict=True)
        ]
        limits = [target.range or (-np.inf, np.inf) for target in self.coding.targets]
        return np.column_stack(columns).clip(*np.transpose(limits))  # type: ignore[no-any-return]

    def _scores(self, medians: Floats) -> Floats:
        return np.column_stack(
            [target.encode(column) for target, column in zip(self.coding.targets, medians.T, strict=True)]
        )

    def _doubts(self, scores: Floats) -> Iterator[Doubts]:
        panel, origin = self.panel, self.queries.origin
        unmeasured = panel.latest(~np.isnan(panel.values))[origin] < 0
        statuses, share = panel.stages[origin], unmeasured.mean(axis=1)
        for column, level in zip(panel.layout.targets, scores.T, strict=True):
            first = panel.number[origin] == 0
            yield Doubts(self.queries.horizon, first, unmeasured[:, column], share, self.novel[origin], level, statuses)

    def _weights(self, members: Members, pairs: Pairs, people: int) -> dict[str, dict[str, float]]:
        status, scores = self.panel.status[pairs.target], self.panel.scores[pairs.target]
        scored = {"status": status >= 0, "values": ~np.isnan(scores)}
        status, scores = status[scored["status"]], scores[scored["values"]]
        losses = {
            "status": lambda chances: mean_log_loss(chances, status),
            "values": lambda own: np.abs(own - scores).mean(),
        }
        weights = dict(unfinished(members)["weights"])  # risks stay equal, since a pair of visits cannot score them
        for kind, rows in scored.items():
            if given := _stacked(members, kind):
                shares = member_weights(np.stack([one[rows] for one in given.values()]), losses[kind], people)
                weights[kind] = dict(zip(given, shares.tolist(), strict=True))
        return weights

    def fit(self, members: Members, *, calibrate: bool, whole_steps: bool) -> State:
        """From forecasts of people whom the members were not fitted on. `loss` is what tuning lowers."""
        pairs, panel = self.queries, self.panel
        assert isinstance(pairs, Pairs)
        people = len(np.unique(panel.person[pairs.origin]))
        finish: State = {"weights": self._weights(members, pairs, people), "loss": 0.0}
        forecast = weighed(members, finish["weights"])
        if forecast.status is not None:
            known = panel.status[pairs.target] >= 0
            chances, status = forecast.status[known], panel.status[pairs.target][known]
            finish["correction"] = fit_correction(chances, status, people) * calibrate
            finish["loss"] += mean_log_loss(chances, status) if known.any() else 0
        if forecast.values is not None:
            actual, none = panel.scores[pairs.target], np.zeros(len(panel.layout.targets), bool)
            plain, whole = (
                np.nansum(abs(actual - self._scores(self._medians(forecast.values, chosen))), axis=0)
                for chosen in (none, ~none)
            )
            finish["rounded"] = (whole < plain) & whole_steps
            finish["loss"] += 2 * float(plain.sum() / max(int(np.isfinite(actual).sum()), 1))
            scores = self._scores(self._medians(forecast.values, finish["rounded"]))
            errors = zip(self._doubts(scores), (actual - scores).T, strict=True)
            finish["widths"] = np.stack([fit_widths(doubts, error, people) for doubts, error in errors])
        return finish

    def apply(self, finish: State, members: Members) -> dict[str, Floats]:
        """The columns of a table of forecasts."""
        coding, forecast, columns = self.coding, weighed(members, finish["weights"]), dict[str, Floats]()
        if forecast.status is not None:
            chances = calibrated(forecast.status, finish["correction"]) if "correction" in finish else forecast.status
            columns |= {f"p_{level}": chance for level, chance in zip(coding.levels, chances.T, strict=True)}
        if forecast.values is not None:
            medians = self._medians(forecast.values, finish.get("rounded", np.zeros(len(coding.targets), bool)))
            scores = self._scores(medians)
            for place, (target, doubts) in enumerate(zip(coding.targets, self._doubts(scores), strict=True)):
                columns[target.name] = medians[:, place]
                if "widths" in finish:
                    below, above = widths(doubts, finish["widths"][place]).T
                    columns[f"{target.name}_lo"] = target.decode(scores[:, place] - below)
                    columns[f"{target.name}_hi"] = target.decode(scores[:, place] + above)
        if forecast.risk is not None:
            if coding.onset:
                columns["risk_onset"] = np.where(
                    self.panel.reached[self.queries.origin], 1, forecast.risk[:, 0].clip(0, 1)
                )
            if coding.deaths:
                columns["risk_death"] = forecast.risk[:, 1].clip(0, 1)
        return columns


def unfinished(members: Members) -> State:
    """The finish that leaves forecasts as they are, and gives no interval."""
    kinds = {kind: _stacked(members, kind) for kind in ("status", "values", "risk")}
    return {"weights": {kind: dict.fromkeys(given, 1 / len(given)) for kind, given in kinds.items() if given}}
