"""The `network` model: any imputer, any encoder and any heads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field

from dementia_kit import settings
from dementia_kit.arrays import Floats
from dementia_kit.errors import InputError
from dementia_kit.models import Forecast, Layout, Model, Pairs, Panel, Queries, State, devices
from dementia_kit.models.batches import Batch, batches_of, context_of
from dementia_kit.models.carry_forward import transitions
from dementia_kit.models.descent import Descent
from dementia_kit.models.follow_up import follow_up
from dementia_kit.models.pupils import Pupil, teach
from dementia_kit.models.roll_out import roll_out
from dementia_kit.models.sequence import HORIZON_COLUMNS, Sequential
from dementia_kit.models.training import load_weights, seeded
from dementia_kit.parts import Setup
from dementia_kit.registry import Kind, registry

_USUAL_HEADS = ("classifier", "regressor", "onset")
_MANY = 2000  # training people
_ENOUGH_FOR_MUON = 8000  # with fewer, it overfits sooner than AdamW does
_WIDE = 128
_MOST_PAIRS = 3_000_000
_MOST_VALIDATION_PEOPLE = 2000
_CELLS_A_BATCH = 2**13  # people times variables, when forecasting


def _balanced(panel: Panel, pairs: Pairs, seed: int) -> Pairs:
    """As many pairs for each later status as the rarest has."""
    status, rng = panel.status[pairs.target], np.random.default_rng(seed)
    classes = [np.flatnonzero(status == level) for level in np.unique(status[status >= 0])]
    kept = [rng.choice(rows, min(map(len, classes)), replace=False) for rows in classes]
    return pairs[np.sort(np.concatenate(kept))] if kept else pairs


def _topped_up(panel: Panel, multiple: int) -> Panel:
    """Some people twice, so that folds of nearly one size have batches of one shape."""
    count = -(-panel.people // multiple) * multiple if panel.people > multiple else panel.people
    return panel.records(np.sort(np.resize(np.random.default_rng(0).permutation(panel.people), count)))


class NetworkModel(Model):
    """An imputer, an encoder and heads, trained together with one causal pass over each person."""

    class Settings(Model.Settings, Descent):
        width: int | None = Field(None, ge=1, le=8192)
        """Of embeddings and states. By default 32, or 64 from 2,000 training people, or 128 from 20,000."""
        learning_rate: float | None = Field(None, gt=0)  # type: ignore[assignment]
        """The step size. By default 0.16 over the width; with `muon`, 1.28 over it and at most 0.01."""
        optimiser: Literal["adamw", "muon"] | None = None  # type: ignore[assignment]
        """By default `muon` from 8,000 training people. It steps each matrix along its orthogonalised gradient."""
        batch: int | None = Field(None, ge=1)
        """People in a step. By default, from 16 to 256 as the cohort grows."""
        context: tuple[Literal["age", "gap", "status", "horizon"], ...] = ("age", "gap", "status", "horizon")
        """The inputs besides the variables."""
        pairs: Literal["all", "next"] = "all"
        """Whether each visit learns to forecast all later visits, or the next alone."""
        balance: bool = False
        """Whether to undersample pairs until every later status is equally common."""
        roll_out: Literal["none", "impute", "feed back"] = "none"
        """Reach a horizon in yearly steps, whose inputs the imputer fills or the network's own forecasts do."""
        hide: float = Field(0, ge=0, le=1)
        """The share of training records whose inputs are hidden after a random visit, to train a roll-out."""
        precision: Literal["auto", "float32", "bfloat16"] = "auto"
        """Of training. `auto` is bfloat16 from width 128, where the parts and the hardware can use it."""

    search: ClassVar[Mapping[str, Any]] = {
        "learning_rate": {"low": 5e-4, "high": 2e-2, "log": True},
        "weight_decay": {"low": 1e-3, "high": 1.0, "log": True},
        "width": [16, 32, 64, 96],
    }

    def _named(self) -> list[tuple[Kind, str]]:
        heads: list[tuple[Kind, str]] = [("head", name) for name in self.recipe.heads or _USUAL_HEADS]
        return [("imputer", self.recipe.imputer or ""), ("encoder", self.recipe.encoder or ""), *heads]

    def parts(self) -> dict[str, type[settings.Settings]]:
        return super().parts() | {name: registry().find(kind, name).load().Settings for kind, name in self._named()}

    def _heads(self, layout: Layout) -> dict[str, str]:
        """The head for each kind of forecast that the cohort has targets for."""
        possible = {"status": layout.levels > 0, "values": len(layout.targets) > 0, "risk": layout.has_risk}
        heads: dict[str, str] = {}
        for _, name in self._named()[2:]:
            gives = registry().find("head", name).load().gives
            if gives in heads:
                raise InputError(f"The heads {heads[gives]} and {name} both forecast {gives}. Choose one.")
            if possible[gives]:
                heads[gives] = name
            elif self.recipe.heads:
                raise InputError(f"The head {name} forecasts {gives}, and this cohort has none to learn. Leave it out.")
        return heads

    def module(self, state: State, layout: Layout) -> Sequential:
        """The network, with its weights if the state has them yet."""
        if not layout.variables:
            raise InputError("A network needs at least one variable. Declare one, or use the default model.")
        tensor = partial(torch.tensor, device=self.device)
        setup = Setup(
            variables=len(layout.variables),
            context=state["context"],
            width=state["width"],
            static=tensor(layout.static),
            groups=layout.groups,
            transitions=tensor(state["transitions"]),
            hazards=tensor(state["hazards"]),
            asked=state["width"] + state["context"] + HORIZON_COLUMNS * ("horizon" in self.settings.context),
        )

        def build(kind: Kind, name: str, setup: Setup) -> Any:
            part = registry().find(kind, name).load()
            return part(setup, self.recipe.settings_of(name, part.Settings))

        imputer = build(*self._named()[0], setup)
        setup = replace(setup, embedded=imputer.embeds)
        heads = {gives: build("head", name, setup) for gives, name in self._heads(layout).items()}
        network = Sequential(
            imputer, build(*self._named()[1], setup), {f"for_{gives}": heads[gives] for gives in heads}
        )
        if "weights" in state:
            load_weights(network, state["weights"])
        return network.to(self.device)

    def lessons(self, panel: Panel, size: int, seed: int) -> tuple[list[Batch], State]:
        """Batches to learn from, and what parts are told of these people."""
        pairs = panel.pairs(_MOST_PAIRS, seed, adjacent=self.settings.pairs == "next")
        pairs = _balanced(panel, pairs, seed) if self.settings.balance else pairs
        context, risky = context_of(panel, self.settings.context), "risk" in self._heads(panel.layout)
        followed = follow_up(panel, np.arange(len(context))) if risky else None
        facts = {
            "width": self.settings.width or (32 if panel.people < _MANY else 64 if panel.people < 20_000 else 128),
            "context": context.shape[1],
            "transitions": np.log(transitions(panel, pairs)).astype(np.float32),
            "hazards": followed.base() if followed else np.zeros(0, np.float32),
        }
        whole = not registry().find(*self._named()[0]).load().embeds  # a last visit teaches how to fill gaps
        return list(batches_of(panel, pairs, context, size, self.device, followed, whole=whole)), facts

    def _able(self, to: Literal["stacks", "halves"]) -> bool:
        return all(getattr(registry().find(kind, name).load(), to) for kind, name in self._named())

    def _descent(self, people: int, width: int) -> Descent:
        own = self.settings.model_dump(include=set(Descent.model_fields))
        own["optimiser"] = own["optimiser"] or ("muon" if people >= _ENOUGH_FOR_MUON else "adamw")
        own["learning_rate"] = own["learning_rate"] or (
            min(0.01, 1.28 / width) if own["optimiser"] == "muon" else 0.16 / width
        )
        return Descent(**own)

    def stacks(self, panel: Panel) -> bool:
        """Stacked networks need batches of one shape, so records of one length. Large ones gain nothing."""
        small = panel.people < _MANY and (self.settings.width or 0) < _WIDE and self.settings.optimiser != "muon"
        return small and not np.ptp(panel.counts) and self._able("stacks")

    def pupil(self, train: Panel, validation: Panel, seed: int) -> Pupil:
        own, validation = self.settings, validation.sample(_MOST_VALIDATION_PEOPLE)
        size = own.batch or int(np.clip(train.people // 10, 16, 256))
        if self.stacks(train):
            train, validation = _topped_up(train, size), _topped_up(validation, 16)
        batches, facts = self.lessons(train, size, seed)
        checks = self.lessons(validation, 256, seed)[0] or batches
        pays = facts["width"] >= _WIDE and self._able("halves") and devices.has_bfloat16(self.device)
        halved = own.precision == "bfloat16" or (own.precision == "auto" and pays)
        if halved and self._able("halves"):
            batches = [batch.halved() for batch in batches]
        with seeded(seed):
            network = self.module(facts, train.layout)
        return Pupil(network, facts, batches, checks, self._descent(train.people, facts["width"]), halved)

    def fit_together(self, splits: Sequence[tuple[Panel, Panel, int]]) -> list[State]:
        return teach([self.pupil(*split) for split in splits], self.settings.hide, self.recipe.seed)

    def fit(self, train: Panel, validation: Panel, seed: int) -> State:
        return self.fit_together([(train, validation, seed)])[0]

    def _batches(self, panel: Panel, queries: Queries) -> Iterator[Batch]:
        size = max(_CELLS_A_BATCH // len(panel.layout.variables), 1)
        return batches_of(panel, queries, context_of(panel, self.settings.context), size, self.device)

    @torch.no_grad()
    def _answer(self, network: Sequential, panel: Panel, queries: Queries) -> Forecast:
        pieces, places = [], []
        for batch in self._batches(panel, Queries(queries.origin, queries.horizon)):
            _, asked = network.ask(batch, network.states(batch)[0])
            outputs = {name.removeprefix("for_"): head(asked) for name, head in network.heads.items()}
            outputs |= {"status": outputs["status"].softmax(-1)} if "status" in outputs else {}
            pieces.append(Forecast(**{gives: output.cpu().numpy() for gives, output in outputs.items()}))
            places.append(batch.queries)
        return Forecast.combine(pieces)[np.argsort(np.concatenate(places))]

    def forecast(self, state: State, panel: Panel, queries: Queries) -> Forecast:
        with seeded(0):
            answer = partial(self._answer, self.module(state, panel.layout).eval())
        if self.settings.roll_out == "none":
            return answer(panel, queries)
        return roll_out(answer, panel, queries, feed_back=self.settings.roll_out == "feed back")

    @torch.no_grad()
    def impute(self, state: State, panel: Panel) -> Floats | None:
        with seeded(0):
            network = self.module(state, panel.layout).eval()
        if network.imputer.embeds:
            return None
        filled = np.zeros_like(panel.values)
        for batch in self._batches(panel, Queries(panel.ends, np.zeros(panel.people))):
            filled[batch.rows] = network.one_pass(batch.history)[1].values[batch.history.valid].cpu().numpy()
        return filled
