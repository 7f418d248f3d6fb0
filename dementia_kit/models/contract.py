"""What every part and model promises, checked on a small made-up panel."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dementia_kit.errors import InputError
from dementia_kit.models import Forecast, Layout, Model, Panel, Queries, State
from dementia_kit.models.finishing import unfinished, weighed
from dementia_kit.models.pool import exclusively
from dementia_kit.models.recipe import Recipe
from dementia_kit.models.storing import read_state, write_state
from dementia_kit.registry import Kind, registry

Ask = Callable[[State, Panel, Queries], Forecast]

_TOLERANCE = 1e-4
_BRIEF = {"network.epochs": 3, "network.learning_rate": 0.02, "network.width": 16, "network.precision": "float32"}


class BrokenContract(InputError):
    """A part that does not keep its contract. The message gives the reason."""


def made_up_panel(people: int = 40, seed: int = 0) -> Panel:
    """Uneven visits with gaps, an empty visit, a person with one visit and a person with nothing measured."""
    rng = np.random.default_rng(seed)
    counts = np.append([1, 3, 6], rng.integers(2, 7, people - 3))
    person = np.repeat(np.arange(people), counts)
    elapsed = rng.uniform(0.5, 2, len(person)).cumsum()
    years = elapsed - elapsed[counts.cumsum() - counts][person]
    course = rng.normal(size=people)[person] + 0.2 * years
    values = (course[:, None] + rng.normal(0, 0.5, (len(person), 4))).astype(np.float32)
    values[rng.random(values.shape) < 0.25] = np.nan
    values[:, 3] = rng.normal(size=people)[person]
    values[(person == 1) | (np.arange(len(person)) == 4)] = np.nan
    status = np.where(rng.random(len(person)) < 0.1, -1, np.digitize(course, [0, 1.2]))
    layout = Layout(
        tuple("abcd"), np.arange(4) == 3, np.arange(2), ("mri", "cognition"), 3, np.arange(3) == 2, True, 8.0
    )
    age = rng.normal(size=people)[person] + years / 8
    return Panel(layout, person, years, age, status, values, rng.random(people) < 0.3, years[counts.cumsum() - 1] + 0.5)


def regular_panel(people: int, seed: int) -> Panel:
    """Three visits each."""
    panel = made_up_panel(4 * people, seed)
    return panel.records(np.flatnonzero(panel.counts >= 3)[:people], np.full(people, 3))


def recipe_for(kind: Kind, name: str) -> Recipe:
    """The plainest model that uses a part."""
    if kind == "model" and name != "network":
        return Recipe(model=name)
    parts: dict[str, object] = {"imputer": "mean", "encoder": "gru"}
    if getattr(registry().find(kind, name).load(), "stacks", None) is True:
        parts["encoder"] = "decay-gru"  # which stacks too, so that this is checked
    parts |= {"heads": (name,)} if kind == "head" else {} if kind == "model" else {kind: name}
    return Recipe.model_validate({"model": "network", **parts})


def _same(one: Forecast, other: Forecast) -> bool:
    return all(np.allclose(array, other.given()[kind], atol=_TOLERANCE, rtol=0) for kind, array in one.given().items())


def _faults(fit: Callable[[], State], ask: Ask, panel: Panel) -> Iterator[str]:
    state, rows = fit(), np.arange(len(panel.person))
    queries = Queries(rows, 1.0 + rows % 3)
    whole, widths = ask(state, panel, queries), {"status": 3, "values": 2, "risk": 2}
    if not whole.given():
        yield "shapes: it forecasts nothing"
    for kind, array in whole.given().items():
        if array.shape != (len(rows), widths[kind]):
            yield f"shapes: its {kind} has the shape {array.shape}, expected {(len(rows), widths[kind])}"
        if not np.isfinite(array).all():
            yield f"missing values: its {kind} is not a number where a visit or a person has nothing measured"
    if whole.status is not None and not (
        np.allclose(whole.status.sum(axis=1), 1, atol=_TOLERANCE) and whole.status.min() >= 0
    ):
        yield "shapes: its chances of each status do not sum to 1"
    if not _same(whole, ask(state, panel, queries)) or not _same(whole, ask(fit(), panel, queries)):
        yield "repeatability: the same people and seed give another forecast"
    for cut in (0, 2):
        later = panel.number > cut
        changed = replace(
            panel,
            values=np.where(later[:, None], np.nan_to_num(-panel.values[::-1], nan=2), panel.values),
            status=np.where(later, 2 - panel.status.clip(0), panel.status),
            years=panel.years + later,
            age=panel.age + later,
        )
        if not _same(whole[~later], ask(state, changed, queries[~later])):
            yield "causality: changing a later visit changes an earlier forecast, so it peeks at the future"
    for person in (0, 1, 2):
        own = panel.person == person
        alone = panel.records(np.array([person]))
        if not _same(whole[own], ask(state, alone, Queries(np.arange(own.sum()), queries.horizon[own]))):
            yield "padding: a person's forecast depends on padding, or on the other people in the batch"
    prefixes = panel.up_to(rows)
    if not _same(whole, ask(state, prefixes, Queries(prefixes.ends, queries.horizon))):
        yield "causality: deleting later visits changes an earlier forecast, so it peeks at the future"
    if (
        whole.risk is not None
        and (ask(state, panel, Queries(rows, queries.horizon + 1.5)).given()["risk"] < whole.risk - 1e-6).any()
    ):
        yield "shapes: a risk falls as the horizon grows"
    with TemporaryDirectory() as folder:
        loaded = read_state(json.loads(json.dumps(write_state(state, Path(folder)))), Path(folder))
    if not _same(whole, ask(loaded, panel, queries)):
        yield "saving and loading: the loaded model gives another forecast"


def _stacking_faults(model: Model, ask: Ask) -> Iterator[str]:
    own, other, held = regular_panel(32, 0), regular_panel(32, 1), regular_panel(12, 2)
    if not model.stacks(own):
        return
    changed = replace(other, values=-3 * other.values, status=other.status // 2, died=~other.died)
    states = [model.fit_together([(panel, held, 1), (own, held, 0)])[1] for panel in (other, changed)]
    if not _same(*(ask(state, held, Queries(held.ends, np.ones(held.people))) for state in states)):
        yield "stacking: one fold's fit depends on another's people. Hold the setup's tensors as buffers"


def check(recipe: Recipe, what: str) -> None:
    """Raise `BrokenContract` with the first promise that the recipe's model breaks."""
    model = (recipe.changed(_BRIEF) if recipe.model == "network" else recipe).build()

    def ask(state: State, panel: Panel, queries: Queries) -> Forecast:
        members = model.members(state, panel, queries)
        return weighed(members, unfinished(members)["weights"])

    try:
        with exclusively():
            faults = _faults(lambda: model.fit(made_up_panel(), made_up_panel(12, 1), 0), ask, made_up_panel(12, 2))
            fault = next(chain(faults, _stacking_faults(model, ask)), None)
    except Exception as error:
        raise BrokenContract(f"{what} fails on a small panel with gaps: {type(error).__name__}: {error}") from error
    if fault:
        raise BrokenContract(f"{what} breaks its contract on {fault}.")
