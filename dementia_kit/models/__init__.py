"""The model interface, the built-in models, and fitting, calibrating and storing any model."""

from dementia_kit.models.interface import Forecast, Model, State
from dementia_kit.models.panel import Layout, Pairs, Panel, Queries

__all__ = ["Forecast", "Layout", "Model", "Pairs", "Panel", "Queries", "State"]
