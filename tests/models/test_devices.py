import polars as pl
import pytest
import torch

import dementia_kit
from dementia_kit import InputError
from dementia_kit.models.devices import computing_on
from tests.making import QUICK

PRESENT = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
MODELS = ({}, {"imputer": "quadratic"}, {"imputer": "decay", "encoder": "decay-gru"})


def forecasts(model, cohort, device):
    return dementia_kit.predict(model, cohort, horizon=2, device=device).select(pl.col(pl.Float64)).to_numpy()


@pytest.mark.parametrize("device", PRESENT)
def test_a_model_from_a_gpu_forecasts_on_the_cpu_and_an_absent_gpu_is_named(cohort, device, tmp_path):
    if not PRESENT[device]:
        with pytest.raises(InputError, match=f"no {device} device"):
            dementia_kit.fit(cohort, device=device)
        return
    for options in MODELS:
        model = dementia_kit.fit(cohort, tmp_path / "model", device=device, **QUICK, **options)
        assert forecasts(model, cohort, device) == pytest.approx(forecasts(tmp_path / "model", cohort, "cpu"), abs=1e-2)


@pytest.mark.skipif(not PRESENT["cuda"], reason="There is no CUDA card.")
@pytest.mark.parametrize("options", MODELS)
def test_a_cuda_card_gives_the_same_forecasts_with_any_workers(cohort, options):
    one, two = (dementia_kit.fit(cohort, device="cuda", **QUICK | {"workers": count}, **options) for count in (1, 2))
    assert (forecasts(one, cohort, "cuda") == forecasts(two, cohort, "cuda")).all()


def test_a_full_gpu_is_a_clear_error_and_leaves_the_callers_switches_as_they_were():
    def switches():
        return torch.are_deterministic_algorithms_enabled(), torch.backends.cudnn.allow_tf32

    with pytest.raises(InputError, match="fewer --workers"), computing_on("cuda"):
        assert switches() == (True, False)
        raise torch.OutOfMemoryError
    assert switches() == (False, True)
