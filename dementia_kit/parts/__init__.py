"""Imputers, encoders and heads: torch modules that the `network` model puts together."""

from dementia_kit.parts.history import History
from dementia_kit.parts.interface import Asked, Encoder, Head, Imputed, Imputer, Lesson, Setup, masked_mean

__all__ = ["Asked", "Encoder", "Head", "History", "Imputed", "Imputer", "Lesson", "Setup", "masked_mean"]
