"""Bringing a stored model up to the current format, with the same forecasts."""

import numpy as np

from dementia_kit.models.interface import State
from dementia_kit.models.recipe import Recipe

FORMAT = 2


def _from_format_1(recipe: Recipe, fitted: State) -> Recipe:
    """Its hazards have no bends, and its networks were trained by AdamW with no mean of the weights."""
    for state in fitted["states"] if recipe.model == "blend" else ():
        if risks := state["learners"]["risks"]:
            risks["bends"] = np.zeros((risks["base"].size, 9))
    trained = recipe.settings.keys() & {"network", "mlp", "risks"}
    return recipe.changed(
        {f"{part}.{name}": value for part in trained for name, value in (("optimiser", "adamw"), ("average", False))}
    )


def migrated(version: int, recipe: Recipe, fitted: State) -> Recipe:
    """The recipe as it reads today. `fitted` is changed in place."""
    return _from_format_1(recipe, fitted) if version == 1 else recipe
