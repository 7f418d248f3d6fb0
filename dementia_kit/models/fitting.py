"""Fitting many models at once: each is a few jobs, and a finish from their validation people's forecasts."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from itertools import chain, groupby
from pathlib import Path

import numpy as np
import psutil

from dementia_kit.arrays import Bools
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.evaluation.folds import assign_folds
from dementia_kit.models import Forecast, Pairs, Panel, State, devices
from dementia_kit.models.coding import Coding
from dementia_kit.models.finishing import Finisher
from dementia_kit.models.forecaster import BASELINES, Forecaster, Training
from dementia_kit.models.pool import Job, Pool
from dementia_kit.models.recipe import Recipe

FEWEST_PEOPLE = 6  # with two visits or more
_MOST_CHECKED_PAIRS = 20_000  # for each split
_MOST_IN_A_STACK = 7  # more gain little, and would leave cores idle
_LARGE = 4000  # people
_WORKER_BYTES = 600 * 2**20
_BYTES_A_CELL = 30


def strata(panel: Panel) -> np.ndarray:
    """People alike in whether they came back, and in their last status."""
    return np.where(panel.counts > 1, 2 + panel.stage[panel.ends], 0)


@cache
def _code_digest() -> str:
    """A checkpoint from other code is never reused."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    versions = " ".join(version(name) for name in ("torch", "lightgbm", "numpy", "scipy"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources) + versions.encode()).hexdigest()


def _fit_splits(recipe: Recipe, splits: Sequence[tuple[Panel, Bools, int]], device: str) -> list[State]:
    """Each split is everyone, which of them are its validation people, and its number."""
    model, results = recipe.build(devices.resolve(device)), []
    sides = [
        (panel.of_people(~held), panel.of_people(held), (recipe.seed * 101 + number) % 2**31)
        for panel, held, number in splits
    ]
    with devices.computing_on(model.device):
        for (panel, _, number), (_, validation, _), state in zip(splits, sides, model.fit_together(sides), strict=True):
            members = model.members(state, validation, validation.pairs(_MOST_CHECKED_PAIRS))
            results.append({"state": state, "members": {name: member.given() for name, member in members.items()}})
            if number == 0:
                results[-1]["baselines"] = {
                    name: Recipe(model=name).build().fit(panel, validation, 0) for name in BASELINES
                }
    return results


@dataclass(frozen=True)
class _Plan:
    """One model to fit."""

    recipe: Recipe
    coding: Coding
    panel: Panel
    novel: Bools
    training: Training

    @classmethod
    def of(cls, recipe: Recipe, cohort: Cohort) -> _Plan:
        coding = Coding.fit(cohort, recipe)
        panel = coding.encode(cohort)
        spans = np.sort(panel.years[panel.ends][panel.counts > 1])
        if len(spans) < FEWEST_PEOPLE:
            raise InputError(
                f"Found {len(spans)} training people with two visits or more, expected at least {FEWEST_PEOPLE}.\n"
                "A forecast is learned from people who came back. Add people, or check the ids and times."
            )
        if not coding.levels and not coding.targets:
            raise InputError("There is nothing to forecast: no status, and no observed input with `forecast = true`.")
        training = Training(
            people=panel.people,
            digest=cohort.digest,
            horizon=round(spans[-10:][0], 2),
            simulated=cohort.provenance.simulated,
            cautions=cohort.provenance.cautions,
        )
        return cls(recipe, coding, panel, coding.novel(cohort), training)

    @cached_property
    def held(self) -> list[Bools]:
        """The validation people of each split. In a small cohort, everyone is one of them once."""
        panel = self.panel
        work = panel.later.sum() * (len(panel.layout.targets) + 1)
        count = self.recipe.fitting.splits or (2 if panel.people > _LARGE else 4 if work > 30_000 else 6)
        parts = min(count if count > 2 else 10 if panel.people > _LARGE else 6, int((panel.counts > 1).sum()))
        folds = assign_folds(strata(panel), parts, self.recipe.seed)
        return [folds == split for split in range(min(count, parts))]

    @cached_property
    def facts(self) -> list[object]:
        """All that decides its fits, besides the device."""
        packages = [entry.fingerprint() for entry in self.recipe.entries()]
        return [
            _code_digest(),
            self.training.digest,
            self.recipe.model_dump_json(),
            self.coding.model_dump_json(),
            *packages,
        ]

    def finish(self, results: Sequence[State]) -> State:
        panels = [self.panel.of_people(held) for held in self.held]
        pairs = [panel.pairs(_MOST_CHECKED_PAIRS) for panel in panels]
        shift = np.repeat(np.cumsum([0, *(len(panel.person) for panel in panels[:-1])]), [len(one) for one in pairs])
        origin, horizon, target = (
            np.concatenate(arrays) for arrays in zip(*(vars(one).values() for one in pairs), strict=True)
        )
        novel = np.concatenate([self.novel[held[self.panel.person]] for held in self.held])
        finisher = Finisher(self.coding, Panel.stack(panels), Pairs(origin + shift, horizon, target + shift), novel)
        members = {
            name: Forecast.combine([Forecast(**one["members"][name]) for one in results])
            for name in results[0]["members"]
        }
        if not any(member.given() for member in members.values()):
            raise InputError(f"The model {self.recipe.label} forecasts nothing that this cohort holds. Choose another.")
        return finisher.fit(
            members, calibrate=self.recipe.fitting.calibrate, whole_steps=self.recipe.build().whole_steps
        )


def _jobs(plans: Sequence[_Plan], device: str) -> Iterator[Job]:
    """A job for each split, or for each stack of them. Stacks do not depend on the workers, so results do not."""
    for (recipe, stacks), alike in groupby(plans, lambda plan: (plan.recipe, plan.recipe.build().stacks(plan.panel))):
        splits = [(plan, number) for plan in alike for number in range(len(plan.held))]
        for chosen in np.array_split(range(len(splits)), -(-len(splits) // (_MOST_IN_A_STACK if stacks else 1))):
            own = splits[chosen[0] : chosen[-1] + 1]
            facts = repr([device, *((plan.facts, number) for plan, number in own)])
            people = [(plan.panel, plan.held[number], number) for plan, number in own]
            yield Job(_fit_splits, (recipe, people, device), hashlib.sha256(facts.encode()).hexdigest()[:32])


def _affordable_workers(recipe: Recipe, cohort: Cohort, pool: Pool) -> int | None:
    """How many fits memory allows at once. Work that cannot fit is refused before it starts."""
    if pool.compute.cluster:
        return None
    need = _WORKER_BYTES + _BYTES_A_CELL * cohort.visits.height * (len(recipe.variables) + 12)
    free = psutil.virtual_memory().available
    if (pool.compute.workers or 1) * need > free:
        advice = (
            f"Pass --workers {free // need}."
            if free >= need
            else "Choose fewer inputs with --features, or use --cluster."
        )
        raise InputError(
            f"Each fit needs about {need / 2**30:.1f} GiB of memory, and {free / 2**30:.1f} GiB are free.\n{advice}"
        )
    return int(free // need)


def fit_many(cohort: Cohort, fits: Sequence[tuple[Recipe, Callable[[Cohort], Cohort]]], pool: Pool) -> list[Forecaster]:
    """Fit each recipe on the training people that its function picks from the cohort."""
    most = _affordable_workers(fits[0][0], cohort, pool)
    plans = [_Plan.of(recipe, pick(cohort.of_variables(recipe.variables))) for recipe, pick in fits]
    jobs = list(_jobs(plans, pool.compute.device))
    done = chain.from_iterable(pool.run("Fitting", jobs, len(jobs), most))
    results = [[next(done) for _ in plan.held] for plan in plans]
    finishing = (
        Job(plan.finish, ([{"members": one["members"]} for one in own],), torch=False)
        for plan, own in zip(plans, results, strict=True)
    )
    finishes = pool.run("Calibrating", finishing, len(plans), most)
    return [
        Forecaster(
            plan.recipe,
            cohort.source,
            plan.coding,
            plan.training,
            [one["state"] for one in own],
            finish,
            own[0]["baselines"],
        )
        for plan, own, finish in zip(plans, results, finishes, strict=True)
    ]
