import re
from importlib.metadata import EntryPoint
from types import SimpleNamespace

import pytest
import torch

import dementia_kit
from dementia_kit import InputError, registry, testing
from dementia_kit.hooks import hookimpl
from dementia_kit.models import Forecast, Model
from dementia_kit.parts import Encoder, Imputed, Imputer
from dementia_kit.parts.heads.classifier import Classifier


@pytest.fixture
def install():
    """Registers parts for one test, as a package named `stranger` would."""

    def add(kind, name, target):
        hook = hookimpl(lambda register: register(name, target))
        registry.registry().add(type("Plugin", (), {f"register_{kind}s": staticmethod(hook)}), "stranger")

    yield add
    registry.registry.cache_clear()


class Backfill(Imputer):
    def forward(self, history, state=None):
        return Imputed(torch.where(history.mask > 0, history.values, history.values.roll(-1, 1)))


class BatchMean(Imputer):
    def forward(self, history, state=None):
        return Imputed(history.values - history.values[:, :1].mean(0))


class OwnMean(Imputer):
    def forward(self, history, state=None):
        return Imputed(history.values.cumsum(1) / history.mask.cumsum(1))


class Narrow(Encoder):
    def forward(self, history, imputed):
        return imputed.values


class Unbuffered(Classifier):
    def forward(self, asked):
        return self.layers(asked.features) + self.setup.transitions[asked.status]


class CountsVisits(Model):
    def fit(self, train, validation, seed):
        return {}

    def forecast(self, state, panel, queries):
        return Forecast(values=panel.later[queries.origin, None] * [1.0, 1.0])


class Restless(CountsVisits):
    def forecast(self, state, panel, queries):
        return Forecast(values=torch.rand(len(queries), 2).numpy())


@pytest.mark.parametrize(
    ("kind", "part", "reason"),
    [
        ("imputer", Backfill, "changing a later visit"),
        ("imputer", BatchMean, "other people in the batch"),
        ("imputer", OwnMean, "with gaps"),
        ("encoder", Narrow, "shapes"),
        ("head", Unbuffered, "depends on another's people"),
        ("model", CountsVisits, "deleting later visits"),
        ("model", Restless, "repeatability"),
    ],
)
def test_the_check_gives_the_reason_why_a_part_breaks_its_contract(install, kind, part, reason):
    install(kind, "mine", part)
    with pytest.raises(testing.BrokenContract, match=reason):
        testing.check_part(kind, "mine")


def test_a_run_refuses_a_part_that_peeks_unless_told_not_to_check(install, dkit, files):
    install("imputer", "backfill", Backfill)
    dkit("build-cohort visits.csv --source source.toml")
    assert "peeks at the future" in dkit("plugins --check backfill", status=2)
    assert "peeks at the future" in dkit("run --imputer backfill", status=2)
    dkit("fit --imputer backfill --unchecked --workers 1 --set network.epochs=1 -o model")
    registry.registry.cache_clear()
    assert "of the package stranger" in dkit("predict model visits.csv --horizon 1 -o out.csv", status=2)


def test_two_parts_with_one_name_are_an_error_that_names_both_packages(install, cohort):
    install("imputer", "linear", Backfill)
    with pytest.raises(InputError, match="dementia-kit and stranger"):
        dementia_kit.fit(cohort, imputer="linear")


def test_a_plugin_that_fails_to_import_is_reported_and_the_rest_work(install, monkeypatch, dkit):
    points = [*registry.entry_points(group="dementia_kit"), EntryPoint("broken", "no_such_module", "dementia_kit")]
    monkeypatch.setattr(registry, "entry_points", lambda group: points)
    registry.registry.cache_clear()
    install("head", "lazy", "no_such_module:Head")
    parts = dementia_kit.plugins()
    assert "FAILED TO LOAD" in parts.filter(package="no_such_module")["about"].item()
    assert "failed to import" in parts.filter(name="lazy")["about"].item()
    assert re.search(r"lstm +dementia-kit", dkit("plugins"))


def test_a_hook_with_a_wrong_name_is_refused():
    with pytest.raises(Exception, match="register_imputer"):
        registry.Registry().add(
            type("Plugin", (), {"register_imputer": staticmethod(hookimpl(lambda register: SimpleNamespace()))}), "typo"
        )
