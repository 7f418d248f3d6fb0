"""Which model to fit, from which parts, inputs and settings."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from dementia_kit.errors import InputError, unknown
from dementia_kit.models.interface import Model
from dementia_kit.registry import Entry, Kind, registry
from dementia_kit.settings import Settings, checked


class Fitting(Settings):
    """How any model is fitted and calibrated."""

    splits: int | None = Field(None, ge=1, le=10)
    """How many times the model is fitted, each with other validation people. By default 6, 4 or 2 as cohorts grow."""
    calibrate: bool = True
    """Whether probabilities are calibrated on the validation people."""
    normalise: Literal["everyone", "controls"] = "everyone"
    """Whose visits give each variable's mean and SD. Controls are visits with the mildest status."""
    onset: tuple[str, ...] = ()
    """The statuses whose first diagnosis is the onset. By default, the source's."""


class Recipe(Settings):
    """Everything that decides a fit, besides the people."""

    model: str = "blend"
    imputer: str | None = None
    encoder: str | None = None
    heads: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    """The inputs. Those that the source marks `forecast` are the targets."""
    seed: int = Field(0, ge=0, lt=2**31)
    preset: str | None = None
    settings: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """By the name of the model or part, and `fitting`."""

    def settings_of[S: BaseModel](self, name: str, kind: type[S]) -> S:
        return checked(kind, self.settings.get(name, {}), name)

    @property
    def fitting(self) -> Fitting:
        return self.settings_of("fitting", Fitting)

    @property
    def label(self) -> str:
        return f"{self.imputer}+{self.encoder}" if self.imputer else self.model

    def entries(self) -> list[Entry]:
        """The registered model and the parts that were named."""
        names: dict[Kind, tuple[str | None, ...]] = {
            "imputer": (self.imputer,),
            "encoder": (self.encoder,),
            "head": self.heads,
            "model": (self.model,),
        }
        return [registry().find(kind, name) for kind, own in names.items() for name in own if name]

    def build(self, device: str = "cpu") -> Model:
        kind = registry().find("model", self.model).load()
        if not (isinstance(kind, type) and issubclass(kind, Model)):
            raise InputError(
                f"The model {self.model} is not a subclass of dementia_kit.models.Model. Tell its authors."
            )
        return kind(self, device)

    def completed(self) -> Recipe:
        """The recipe with every setting checked and spelled out, so that a later change of default cannot alter it."""
        parts = self.build().parts() | {"fitting": Fitting}
        for name in self.settings.keys() - parts.keys():
            raise unknown("part of this model", name, parts)
        settings = {name: self.settings_of(name, kind).model_dump(mode="json") for name, kind in parts.items()}
        return self.model_copy(update={"settings": settings})

    def changed(self, changes: dict[str, Any]) -> Recipe:
        """With each PART.SETTING set. A part goes by its name, or as `model`, `imputer` or `encoder`."""
        settings = {name: dict(values) for name, values in self.settings.items()}
        names = {"model": self.model, "imputer": self.imputer, "encoder": self.encoder}
        for key, value in changes.items():
            part, dot, setting = key.partition(".")
            if not dot:
                raise InputError(f"Expected a setting as PART.SETTING, such as {self.model}.{key}, found {key!r}.")
            settings.setdefault(names.get(part) or part, {})[setting] = value
        return self.model_copy(update={"settings": settings})
