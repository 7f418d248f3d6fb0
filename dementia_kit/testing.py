"""The contract checks that plugin authors run: `check_part("imputer", "mine")` in a test, or `dkit plugins --check`."""

from dementia_kit.models.contract import BrokenContract, made_up_panel
from dementia_kit.studies.listing import check_part

__all__ = ["BrokenContract", "check_part", "made_up_panel"]
