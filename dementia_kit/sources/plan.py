"""Which columns a source reads, and which values it derives from them."""

from dataclasses import dataclass

from dementia_kit.errors import InputError
from dementia_kit.sources.description import Column, Source
from dementia_kit.sources.expressions import references
from dementia_kit.sources.spelling import fold_heading


@dataclass(frozen=True)
class Derived:
    spec: Column
    sql: str
    inputs: dict[str, str]  # each name in the SQL, and the key that it stands for


class Plan:
    """Every value has a key: a variable's name, `age`, `status`, or a name that starts with @ and is never stored."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.read: dict[str, Column] = {}
        self.derived: dict[str, Derived] = {}  # each after those that it needs
        self.undeclared: set[str] = set()  # keys of columns that only an SQL expression names
        self._declared = {**source.columns, **source.variables}
        self._names = {name.casefold(): name for name in self._declared}
        self.times = {f"@time {number}": time for number, time in enumerate(source.time)}
        roles: dict[str, Column | None] = {**self.times, "age": source.age, "status": source.status}
        if source.site:
            roles["@site"] = Column(column=source.site, kind="category")
        if source.follow_up:
            roles |= {"@died": source.follow_up.died, "@end": source.follow_up.end}
        for key, spec in {**roles, **source.variables}.items():
            if spec:
                self._add(key, spec, ())
        cohort = {"age": source.age, "status": source.status, "years": True}
        self.rules = [
            {name: name.lower() if cohort.get(name.lower()) else self._resolve(name, text, ()) for name, text in used}
            for used in (references(rule.sql).items() for rule in source.keep)
        ]

    def _add(self, key: str, spec: Column, path: tuple[str, ...]) -> None:
        if key in path:
            raise InputError(f"{self.source.name}: {' needs '.join([*path, key])}, which goes round in a circle.")
        if spec.sql is None:
            self.read[key] = spec if spec.column else spec.model_copy(update={"column": (key,)})
        elif key not in self.derived:
            inputs = {name: self._resolve(name, text, (*path, key)) for name, text in references(spec.sql).items()}
            self.derived[key] = Derived(spec, spec.sql, inputs)

    def _resolve(self, name: str, as_text: bool, path: tuple[str, ...]) -> str:
        """A name in SQL is a declared variable or column or, failing that, a heading."""
        declared = self._names.get(name.casefold())
        if declared and (declared,) != path[-1:]:
            self._add(declared, self._declared[declared], path)
            return declared
        age = self.read.get("age")
        if age and not as_text and fold_heading(name) in map(fold_heading, age.column):
            return "age"
        key = f"@{'text' if as_text else 'number'} {name.casefold()}"
        self.read[key] = Column(column=(name,), kind="category" if as_text else "number")
        self.undeclared.add(key)
        return key

    def needs(self, key: str) -> set[str]:
        """The keys of the columns that a value is read or derived from."""
        if key in self.derived:
            return {leaf for needed in self.derived[key].inputs.values() for leaf in self.needs(needed)}
        return {key} & set(self.read)

    def headings(self, *keys: str) -> set[str]:
        return {fold_heading(name) for key in keys for leaf in self.needs(key) for name in self.read[leaf].column}

    def leaking(self) -> list[str]:
        """The variables that read a column which tells the future."""
        outcomes = self.headings("@died", "@end") - self.headings(*self.times, "age")
        future = outcomes | {fold_heading(name) for name in self.source.leaks}
        return [name for name in self.source.variables if self.headings(name) & future]
