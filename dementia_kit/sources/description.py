"""What a raw table means: the model of a source's TOML file."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from dementia_kit.settings import Settings
from dementia_kit.sources.spelling import fold

# Columns of cohorts, forecasts and exports, which no variable may share.
RESERVED = ("person", "years", "age", "status", "years_ahead", "origin_years", "fold")
_BESIDE_FORECASTS = (
    "model",
    "group",
    "start",
    "origin_status",
    "at_risk",
    "extrapolated",
    "risk_onset",
    "risk_death",
    "risk_assumes",
)


def _one_or_more(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _words(value: Any) -> Any:
    return [str(word) if isinstance(word, int | float) else word for word in _one_or_more(value)]


def _heading_or_table(value: Any) -> Any:
    return {"column": value} if isinstance(value, str | list) else value


Word = Annotated[str, Field(min_length=1)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_words, json_schema_input_type=str | list[str | float])]


class Reading(Settings):
    """How a file was saved, where the file itself cannot tell."""

    encoding: str = "utf-8"
    """The encoding of a text file, such as cp949, cp1252 or utf-16."""
    sheet: str | None = None
    """The sheet of a workbook."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where numbers such as 1,234 leave it open."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year, where dates such as 03/04/2015 leave it open."""


class Repairs(Settings):
    """What to do with rows and values that would stop the build. Each repair is counted."""

    out_of_range: Literal["stop", "missing"] = "stop"
    """A value outside its range or levels: stop, or read it as missing."""
    conflicts: Literal["stop", "drop"] = "stop"
    """Different rows for one person and time: stop, or leave that visit out."""
    unplaced: Literal["stop", "drop"] = "stop"
    """A row with no person or no time: stop, or leave it out."""


class Column(Settings):
    """Where values come from, and which are valid."""

    column: Words = ()
    """The heading, or its spellings in order of preference. By default, the declared name."""
    sql: str | None = None
    """A DuckDB expression over one row, in place of a column."""
    kind: Literal["number", "category"] = "number"
    """Whether cells are quantities or names."""
    range: tuple[float, float] | None = None
    """The least and greatest valid value."""
    strict: bool = True
    """Whether a value outside the range or levels stops the build. If false, it is read as missing, and counted."""
    missing: tuple[float | str, ...] = ()
    """Codes that mean "no value" in this column."""
    levels: Words = ()
    """The valid categories. By default, any."""
    spellings: dict[str, Words] = Field(default_factory=dict)
    """Other spellings of each level."""
    flags: tuple[float, ...] = ()
    """Read the column as 1 where it holds one of these codes, and 0 where it holds another value."""

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        if self.column and self.sql:
            raise ValueError("give `column` or `sql`, not both")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("`range` must be [least, greatest]")
        if self.kind == "number" and self.levels:
            raise ValueError('`levels` needs kind = "category"')
        if self.kind == "category" and (self.range or self.flags):
            raise ValueError("a category has `levels`, not `range` or `flags`")
        if strays := set(self.spellings) - set(self.levels):
            raise ValueError(f"`spellings` names {sorted(strays)}, which `levels` does not hold")
        meanings = {(fold(word), level) for level in self.levels for word in (level, *self.spellings.get(level, ()))}
        if len(dict(meanings)) < len(meanings) or len(set(self.levels)) < len(self.levels):
            raise ValueError("two levels share a spelling (letter case does not count)")
        return self


class Variable(Column):
    """Something known of a person at a visit."""

    forecast: bool = False
    """Whether models forecast it."""
    static: bool = False
    """Whether it is carried forward from its first observation."""
    input: bool = True
    """False for a grouping column, which reports may use and models never see."""
    label: str | None = None
    """Its name in reports."""
    unit: str | None = None
    """Its unit in reports."""
    group: str | None = None
    """The family that it belongs to, such as "mri" or "cognition"."""

    @model_validator(mode="after")
    def _can_be_forecast(self) -> Self:
        if self.forecast and (self.kind != "number" or self.static or not self.input):
            raise ValueError("`forecast` needs a number that changes between visits and is an input")
        return self


class Age(Column):
    """Age in years."""

    range: tuple[float, float] | None = (0, 125)
    at_entry: bool = False
    """True where every row repeats the age at the first visit."""


class Time(Column):
    """A moment: an amount of time since some start, or a date."""

    unit: Literal["years", "months", "weeks", "days", "date"]
    """What the values count."""


class Status(Column):
    """The diagnosis at a visit."""

    kind: Literal["category"] = "category"
    levels: Words = Field(min_length=1)
    """The statuses, mildest first."""
    onset: Words = ()
    """The statuses whose first diagnosis is the onset. By default, the last level."""

    @model_validator(mode="after")
    def _onset_is_a_status(self) -> Self:
        if not set(self.onset) < set(self.levels):
            raise ValueError("`onset` must be some of `levels`, and not all of them")
        return self


class FollowUp(Settings):
    """How a person's follow-up ended. These are outcomes, never inputs."""

    died: Annotated[Column, BeforeValidator(_heading_or_table, json_schema_input_type=str | Column)]
    """1 or true for a person who died."""
    end: Time
    """The time of death, or of last contact with a living person, counted from the same start as `time`."""


class Keep(Settings):
    """A rule of eligibility. It sees one visit at a time, so it cannot select on the future."""

    sql: str
    """True for a visit to keep. It may name `age`, `status`, `years` and the variables."""
    reason: str
    """Why the others are left out, as the table of attrition says it."""


class Source(Settings):
    """What a raw table means. Only declared columns are read."""

    name: str = "table"
    """By default, the name of the file."""
    title: str = ""
    """What the data are, with their credit."""
    extends: str | None = None
    """A registered source or a TOML file that this one starts from. Tables merge key by key."""
    recognise: Words = ()
    """Headings that together mark a file as this source's."""
    person: Words = Field(min_length=1)
    """The heading of the person's id, or its spellings."""
    case_sensitive_ids: bool = False
    """True where ids that differ only in letter case are different people. Otherwise they stop the build."""
    time: Annotated[tuple[Time, ...], BeforeValidator(_one_or_more, json_schema_input_type=Time | list[Time])] = Field(
        min_length=1
    )
    """When each visit took place. Of several, the first that the file holds is used."""
    age: Annotated[Age | None, BeforeValidator(_heading_or_table, json_schema_input_type=str | Age | None)] = None
    """The person's age at each visit."""
    status: Status | None = None
    """The diagnosis at each visit."""
    site: Words = ()
    """The heading of the site, which is never an input."""
    follow_up: FollowUp | None = None
    """Death and last contact."""
    wide: str | None = Field(None, pattern=r"\{name\}.*\{wave\}|\{wave\}.*\{name\}")
    """The shape of a heading where visits stand side by side, such as "{name}_W{wave}". It adds the column `wave`."""
    allow_absent: bool = False
    """Whether a file may lack columns other than the person and time. Those absent are listed."""
    leaks: Words = ()
    """Headings that tell the future. A variable that reads one is no input outside a preset."""
    subgroups: Words = ()
    """Variables by whose value at the first visit reports split their results."""
    keep: tuple[Keep, ...] = ()
    """Rules of eligibility, in order."""
    reading: Reading = Reading()
    """How the files were saved."""
    repairs: Repairs = Repairs()
    """What to do with faulty rows and values."""
    columns: dict[Word, Column] = Field(default_factory=dict)
    """Columns that only `sql` reads, where they need a kind, codes or other spellings. They are not stored."""
    variables: dict[Word, Variable] = Field(default_factory=dict)
    """The variables, by the names that the cohort gives them."""
    features: dict[str, Words] = Field(default_factory=dict)
    """Named sets of inputs. Models take the set `default` or, without one, every variable."""

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        targets = [name for name, variable in self.variables.items() if variable.forecast]
        beside = {*_BESIDE_FORECASTS, *(f"p_{level}" for level in (self.status.levels if self.status else ()))}
        beside |= {f"{name}_{suffix}" for name in targets for suffix in ("lo", "hi", "observed", "last")}
        taken = {*RESERVED, *(name.casefold() for name in beside.intersection(targets))}
        for name in [*self.variables, *self.columns]:
            if name.casefold() in taken or name[0] in "^@*":
                raise ValueError(
                    f"the name {name} is taken or reserved. Choose another, and give the heading as `column`"
                )
            taken.add(name.casefold())
        for where, names in {"subgroups": self.subgroups, **self.features}.items():
            if strays := set(names) - set(self.variables):
                raise ValueError(f"{where} names {sorted(strays)}, which [variables] does not declare")
        roles: list[Column | None] = [self.age, self.status, *self.time]
        roles += [self.follow_up.died, self.follow_up.end] if self.follow_up else []
        if any(role and not (role.column or role.sql) for role in roles):
            raise ValueError("time, age, status and follow_up each need a `column` or `sql`")
        return self

    def label(self, name: str) -> str:
        """A variable's name for readers."""
        return self.variables[name].label or name
