from dataclasses import replace

import pytest
import torch
from dkit_comparators.mrnn import MRNN

import dementia_kit
from dementia_kit.parts import History, Setup


@pytest.mark.parametrize("name", ["m-rnn", "saits"])
def test_a_bidirectional_imputer_keeps_its_contract_because_records_are_cut_first(name):
    assert dementia_kit.plugins(check=name)["package"].to_list() == ["dementia-kit-comparators"]


def test_m_rnn_estimates_a_cell_from_later_visits_and_never_from_itself():
    torch.manual_seed(0)
    imputer = MRNN(Setup(3, 0, 8, torch.zeros(3, dtype=bool), (), torch.zeros(0), torch.zeros(0), 8), MRNN.Settings())
    torch.nn.init.normal_(imputer.across.weight, std=0.1)
    history = History.of(
        torch.randn(1, 4, 3), torch.arange(4.0)[None], torch.zeros(1, 4, 0), torch.ones(1, 4, dtype=bool)
    )
    values = history.values.clone()
    values[0, 2, 1] += 3
    moved = (imputer.estimates(replace(history, values=values))[1] != imputer.estimates(history)[1])[0]
    assert not moved[2, 1]
    assert moved[1, 1] and moved[3, 1] and moved[2, 0]
