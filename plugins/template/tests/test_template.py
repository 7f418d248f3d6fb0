import polars as pl

import dementia_kit


def test_every_part_keeps_its_contract():
    checked = dementia_kit.plugins(check="dementia-kit-template")
    assert checked["kind"].to_list() == ["source", "imputer", "encoder", "head", "model"]


def test_the_source_is_recognised_from_its_headings():
    sheet = pl.DataFrame(
        {
            "chart_number": ["a", "a"],
            "seen_on": ["2020-01-15", "2021-01-15"],
            "diagnosis": ["mci", "MCI"],
            "MoCA": [24, 99],
        }
    )
    assert dementia_kit.build_cohort(sheet).visits["MoCA"].to_list() == [24, None]
