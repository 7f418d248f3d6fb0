"""Raw tables to a cohort, step by step, with a count of who is left after each."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from dementia_kit import outputs
from dementia_kit.cohorts import placing
from dementia_kit.cohorts.cohort import Cohort, Provenance, Step
from dementia_kit.cohorts.deriving import derive, value_of
from dementia_kit.errors import InputError, listed
from dementia_kit.sources.casting import Findings, one_spelling
from dementia_kit.sources.description import Reading, Source
from dementia_kit.sources.plan import Plan
from dementia_kit.sources.rows import Rows, read_rows
from dementia_kit.sources.tables import Raw

# The simulators' ids start so, which marks their files wherever they go.
SIMULATED_ID = "SIM"


def _with_age(frame: pl.DataFrame, source: Source, findings: Findings) -> pl.DataFrame:
    """Age at every visit from the first at which it is known."""
    age, years = pl.col("age"), pl.col("years")
    if source.age and source.age.at_entry:
        return frame.with_columns(age=age.forward_fill().over("person") + years)
    spans = frame.drop_nulls("age").group_by("person").agg(span=years.max() - years.min(), aged=age.max() - age.min())
    spans = spans.filter(pl.col("span") > 2)
    if spans.height >= 5 and (spans["aged"] == 0).sum() > 0.9 * spans.height:
        findings.fault(
            "The age column stays the same from visit to visit, even over years.",
            "If it is the age at the first visit, "
            f'write age = {{ column = "...", at_entry = true }} in {source.name}.toml.',
        )
    return frame.with_columns(age=age.fill_null((age - years).forward_fill().over("person") + years))


def _people(frame: pl.DataFrame, plan: Plan, rows: Rows, findings: Findings) -> pl.DataFrame:
    """One row a person, with the site, the date of entry and the end of follow-up where the files hold them."""
    source, time = plan.source, plan.times[rows.time]
    facts: dict[str, pl.Expr] = {}
    if source.site and "@site" not in rows.absent:
        facts["site"] = pl.col("@site").drop_nulls().first()
    dates = [key for key, spec in plan.times.items() if spec.unit == "date" and not plan.needs(key) & rows.absent]
    entry = pl.col(dates[0]).first() if dates else None
    if entry is not None:
        facts["entry"] = entry
    if source.follow_up and not (plan.needs("@died") | plan.needs("@end")) & rows.absent:
        unit, end = source.follow_up.end.unit, pl.col("@end").max().cast(pl.Float64)
        if unit == "date":
            start = None if entry is None else entry.cast(pl.Float64) / placing.PER_YEAR["date"]
        elif time.unit == "date":
            start = pl.col("@skipped").first()
        else:
            start = pl.col(rows.time).first() / placing.PER_YEAR[time.unit]
        if start is None:
            findings.notes.append("Deaths are dated and visits are not, so deaths are left out.")
        else:
            facts |= {"died": pl.col("@died").max() > 0, "followed": end / placing.PER_YEAR[unit] - start}
            if not frame["@died"].drop_nulls().is_in([0.0, 1.0]).all():
                findings.fault("`follow_up.died` holds values other than 0 and 1.", 'Write it as { sql = "code = 2" }.')
    people = frame.group_by("person", maintain_order=True).agg(pl.col("years").last(), **facts)
    if "followed" in facts:
        # A date of death is often known only to the month or year, so it may fall a little before the last visit.
        followed, last = pl.col("followed"), pl.col("years")
        if early := people.filter(followed < last - 1).height:
            findings.notes.append(f"{early:,} people's follow-up ends over a year before their last visit: not used.")
        people = people.with_columns(followed=pl.when(followed >= last - 1).then(pl.max_horizontal(followed, last)))
        people = people.with_columns(died=pl.col("died").fill_null(False) & followed.is_not_null())
    return people.drop("years")


def _input(file: Raw) -> dict[str, str]:
    if isinstance(file, str | os.PathLike) and Path(file).is_file():
        return {"name": Path(file).name, "sha256": outputs.sha256(Path(file))}
    return {"name": "a table in memory"}


def build(files: Sequence[Raw], source: Source, reading: Reading | None = None) -> Cohort:
    """Read, check and order the visits. Every fault that can be found at once is raised in one message."""
    plan, findings, steps = Plan(source), Findings(), []
    frame, rows = read_rows(files, plan, reading or source.reading, findings)

    def count(step: str, frame: pl.DataFrame) -> pl.DataFrame:
        steps.append(Step(step=step, people=frame["person"].drop_nulls().n_unique(), visits=frame.height))
        return frame

    free = [key for key, spec in plan.read.items() if spec.kind == "category" and not spec.levels]
    frame = count("Rows read", frame.with_columns(one_spelling(frame[key]) for key in free))
    frame = derive(frame, [rows.time], plan, rows, findings)
    frame = count("Less rows with no person or time", placing.placed(frame, rows, source, findings))
    frame = count("Less exact copies of a row", placing.merge_copies(frame, rows))
    background = ThreadPoolExecutor(1)  # parsing uses every core, and the steps below leave one free
    inputs = background.map(_input, files)
    background.shutdown(wait=False)
    frame = count("Less conflicting rows for one visit", placing.without_conflicts(frame, rows, source, findings))
    frame = placing.with_years(frame, rows, plan.times[rows.time].unit, findings)
    frame = derive(frame, list(plan.derived), plan, rows, findings)
    roles = [key for key in ("age", "status") if getattr(source, key)]
    roles = [key for key in roles if not plan.needs(key) or plan.needs(key) - rows.absent]
    if "age" in roles:
        frame = _with_age(frame, source, findings)
    findings.raise_faults()
    static = [name for name, variable in source.variables.items() if variable.static]
    frame = frame.with_columns(pl.col(name).forward_fill().over("person") for name in static)

    for rule, names in zip(source.keep, plan.rules, strict=True):
        keep = value_of(rule.sql, names, frame)
        if keep.dtype != pl.Boolean:
            raise InputError(f"The rule `{rule.sql}` gives {keep.dtype} values, expected true or false.")
        frame = count(f"Less: {rule.reason}", frame.filter(keep.fill_null(False)))
    if frame.is_empty():
        last = next(step for step in steps if not step.visits)
        raise InputError(
            f'{listed(table.name for table in rows.tables)}: nobody is left at the step "{last.step}".\n'
            "Check that the file has rows below its header, and loosen that rule if it is one of yours."
        )
    first = pl.col("years").first().over("person")
    frame = frame.with_columns(first.alias("@skipped"), years=pl.col("years") - first)
    people = _people(frame, plan, rows, findings)
    findings.raise_faults()

    if "status" in roles and (unknown := frame["status"].null_count()):
        findings.notes.append(f"{unknown:,} visits have no status. They are kept as history.")
    spare = {leaf for key in plan.times for leaf in plan.needs(key)}
    provenance = Provenance(
        inputs=tuple(inputs),
        steps=tuple(steps),
        notes=tuple(findings.notes),
        absent=tuple(dict.fromkeys(spec.column[0] for key, spec in plan.read.items() if key in rows.absent - spare)),
        simulated=bool(people["person"].str.contains(rf"^{SIMULATED_ID}\d{{7}}$").all()),
    )
    return Cohort(source, frame.select("person", "years", *roles, *source.variables), people, provenance)
