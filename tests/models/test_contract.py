"""Nothing after a forecast's origin reaches it, for every registered part."""

from functools import cache
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import dementia_kit
from dementia_kit.models import Queries
from dementia_kit.registry import registry
from dementia_kit.testing import check_part
from tests.making import clinic, cohort_of


def names(kind, built_in):
    return [one.name for one in registry().entries if one.kind == kind and (one.package == "dementia-kit") == built_in]


NETWORKS = [
    {"imputer": one, "encoder": other}
    for one, other in [
        *product(names("imputer", True), names("encoder", True)),
        *product(names("imputer", False), ["lstm"]),
        *product(["decay"], names("encoder", False)),
    ]
]
OPTIONS = {
    **{f"{one['imputer']}+{one['encoder']}": one for one in NETWORKS},
    **{f"head {name}": {"heads": [name]} for name in registry().names("head")},
    **{name: {"model": name} for name in registry().names("model") if name != "network"},
    "rolled out": {
        "imputer": "decay",
        "encoder": "decay-gru",
        "settings": {"network.roll_out": "impute", "network.hide": 0.5},
    },
}
NEW = clinic(12, seed=5)


@cache
def fitted(name):
    options = OPTIONS[name]
    brief = (
        {"fitting.splits": 1}
        | ({} if "model" in options else {"network.epochs": 2, "network.width": 8})
        | options.get("settings", {})
    )
    return dementia_kit.fit(cohort_of(clinic(40)), workers=1, unchecked=True, **options | {"settings": brief})


def forecasts(model, table):
    """From every visit, 2.5 years ahead."""
    cohort = cohort_of(table)
    rows = np.arange(cohort.visits.height)
    return cohort.visits.select("person", "years").hstack(
        model.forecast(cohort, Queries(rows, np.full(len(rows), 2.5)))
    )


@pytest.mark.parametrize(
    ("kind", "name"), [(entry.kind, entry.name) for entry in registry().entries if entry.package == "dementia-kit"]
)
def test_every_built_in_part_keeps_its_contract(kind, name):
    assert check_part(kind, name) is None


@pytest.mark.parametrize("name", OPTIONS)
@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_later_visits_row_order_and_other_people_never_change_a_forecast(name, seed):
    rng = np.random.default_rng(seed)
    cut = pl.int_range(pl.len()).over("id") <= pl.Series(rng.integers(0, 4, 12)).gather(NEW["id"].rle_id())
    kept = NEW.filter(cut, pl.col("id").is_in(NEW["id"].unique().sort().sample(8, seed=seed).implode()))
    later = kept.unique("id", keep="last", maintain_order=True).sample(5, seed=seed)
    later = later.with_columns(
        pl.col("seen") + pl.duration(days=99),
        pl.col("age") + 0.3,
        MMSE=3.0,
        dx=pl.lit("dementia"),
        noise=7.0,
        driver=4.0,
        job=pl.lit("new"),
    )
    changed = (
        pl.concat([kept, later, clinic(3, seed=9)])
        .with_columns(died=1 - pl.col("died"))
        .sample(fraction=1, shuffle=True, seed=seed)
    )
    earlier = cohort_of(kept).visits.select("person", "years")
    before, after = (
        earlier.join(forecasts(fitted(name), table), on=["person", "years"], maintain_order="left")
        for table in (NEW, changed)
    )
    assert before.height == kept.height
    assert_frame_equal(before, after, abs_tol=2e-4)


@pytest.mark.parametrize("name", OPTIONS)
def test_a_saved_model_forecasts_the_same_after_loading(name, tmp_path):
    fitted(name).save(tmp_path / "model")
    assert {path.suffix for path in (tmp_path / "model").iterdir()} <= {".json", ".safetensors", ".txt", ""}
    assert_frame_equal(
        forecasts(dementia_kit.Forecaster.load(tmp_path / "model"), NEW), forecasts(fitted(name), NEW), check_exact=True
    )
