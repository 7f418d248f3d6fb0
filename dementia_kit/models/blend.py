"""The `blend` model, which is the default."""

from collections.abc import Mapping
from typing import Any, ClassVar

from dementia_kit.models.boosted import Boosted, Trees
from dementia_kit.models.flat import FlatModel
from dementia_kit.models.glm import Glm, Linear
from dementia_kit.models.mlp import Mlp, Networks
from dementia_kit.models.risks import Risks


class Blend(FlatModel):
    """Linear models, trees and small networks on summaries of the history, weighed out of fold; and risks."""

    learners: ClassVar[Mapping[str, Any]] = {"glm": Linear, "boosted": Trees, "mlp": Networks, "risks": Risks}
    search: ClassVar[Mapping[str, Any]] = {
        f"{part}.{setting}": values
        for model in (Glm, Boosted, Mlp)
        for part in model.learners
        for setting, values in model.search.items()
    }
