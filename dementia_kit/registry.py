"""The look-up of parts by kind and name."""

import inspect
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import distributions, entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, get_args

from pluggy import PluginManager

from dementia_kit import hooks
from dementia_kit.errors import InputError, unknown
from dementia_kit.progress import log

Kind = Literal["source", "imputer", "encoder", "head", "model"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Entry:
    kind: Kind
    name: str
    package: str
    target: object

    def fingerprint(self) -> str:
        """The package's version, and the code of the part's own module, which changes without it in development."""
        file = Path(inspect.getfile(self.load()))
        code = file.read_text(encoding="utf-8") if file.suffix == ".py" and file.is_file() else ""
        return next((found.version for found in distributions(name=self.package)), "") + code

    def load(self) -> Any:
        if self.kind == "source" or not isinstance(self.target, str):
            return self.target
        try:
            return resolve_name(self.target)
        except Exception as error:
            raise InputError(
                f"The {self.kind} {self.name} of the package {self.package} failed to import: {error!r}.\n"
                "Reinstall that package, or tell its authors."
            ) from error


@dataclass
class Registry:
    entries: list[Entry] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def add(self, plugin: object, package: str) -> None:
        """Take all of a plugin's parts or, if one of its hooks raises, none."""
        found: list[Entry] = []

        def register(kind: Kind, name: str, target: object) -> None:
            found.append(Entry(kind, name, package, target))

        manager = PluginManager("dementia_kit")
        manager.add_hookspecs(hooks)
        manager.register(plugin)
        manager.check_pending()
        for kind in KINDS:
            getattr(manager.hook, f"register_{kind}s")(register=partial(register, kind))
        self.entries += found

    def names(self, kind: Kind) -> list[str]:
        return list(dict.fromkeys(entry.name for entry in self.entries if entry.kind == kind))

    def find(self, kind: Kind, name: str) -> Entry:
        matches = [entry for entry in self.entries if (entry.kind, entry.name) == (kind, name)]
        if not matches:
            raise unknown(kind, name, self.names(kind), "`dkit plugins` lists what is installed.")
        if len(matches) > 1:
            packages = " and ".join(entry.package for entry in matches)
            raise InputError(f"The packages {packages} each register the {kind} {name}. Uninstall one of them.")
        return matches[0]


@cache
def registry() -> Registry:
    """Every installed part. A plugin that fails is reported and left out."""
    parts = Registry()
    for point in sorted(entry_points(group="dementia_kit"), key=lambda point: (point.name != "builtin", point.value)):
        package = point.dist.name if point.dist else point.module
        try:
            parts.add(point.load(), package)
        except Exception as error:
            parts.failures[package] = repr(error)
            log.warning("The plugin %s failed to load, so its parts are left out: %r", package, error)
    return parts
