"""The course of a simulated UDS study: who is seen when, on which forms, with what diagnosis."""

from datetime import date

import numpy as np
import polars as pl
from numpy.random import Generator

from dementia_kit.simulation import disease

OPENS, CLOSES = date(2005, 9, 1), date(2024, 6, 1)
STUDY = disease.Study((0.47, 0.25, 0.28), 0.45, 16, (1.12, 0.2), -2.0)
_SITES = 36


def status_of(stage: pl.Expr) -> pl.Expr:
    impaired = pl.when("amnestic").then(pl.lit("aMCI")).otherwise(pl.lit("other_impairment"))
    demented = pl.when("amyloid").then(pl.lit("AD")).otherwise(pl.lit("other_dementia"))
    return pl.when(stage == 0).then(pl.lit("normal")).when(stage == 1).then(impaired).otherwise(demented)


def course(rng: Generator, people: int) -> pl.DataFrame:
    """Every scheduled visit, attended or not."""
    site = rng.integers(0, _SITES, people)
    enrolled = disease.enrol(rng, people, STUDY).with_columns(
        site=rng.choice(np.arange(100, 10_000), _SITES, replace=False)[site],
        site_effect=rng.normal(0, 0.1, _SITES)[site],
        entry=pl.lit(OPENS) + pl.duration(days=pl.lit(rng.integers(0, (CLOSES - OPENS).days, people))),
        keeps_old_battery=rng.random(people) < 0.15,
        death_reported=rng.random(people) < 0.5,
    )
    visits = disease.follow(rng, enrolled, STUDY)
    day, first, chance = pl.col("date"), pl.col("visit") == 0, pl.Series(rng.random(visits.height))
    visits = visits.with_columns(date=pl.col("entry") + pl.duration(days="days"), status=status_of(pl.col("stage")))
    version = pl.lit(1.0)
    for start, number in ((date(2008, 2, 1), 2.0), (date(2015, 3, 1), 3.0), (date(2020, 6, 1), 3.2)):
        version = pl.when(day >= start).then(number).otherwise(version)
    by_phone = (version > 1) & (chance < 0.03 + 0.05 * pl.col("stage") + 0.25 * (day.dt.year() == 2020))
    return visits.with_columns(
        attended=pl.col("enrolled") & (day <= CLOSES),
        version=version,
        packet=pl.when(first).then(pl.lit("I")).when(by_phone).then(pl.lit("T")).otherwise(pl.lit("F")),
        old_battery=(version < 3) | (pl.col("keeps_old_battery") & (pl.col("entry") < date(2015, 3, 1))),
    )


def _ever(condition: pl.Expr) -> pl.Expr:
    return condition.any().over("index")


def _either(condition: pl.Expr, then: pl.Expr | float, otherwise: pl.Expr | float) -> pl.Expr:
    return pl.when(condition).then(then).otherwise(otherwise)


def header_columns(visits: pl.DataFrame) -> pl.DataFrame:
    """Ids, times, diagnoses and the columns that NACC fills from a person's whole record, for attended visits."""
    stage, day, amyloid, even = pl.col("stage"), pl.col("date"), pl.col("amyloid"), pl.col("index") % 2 == 0
    count, last = pl.len().over("index"), day.max().over("index")
    born = pl.col("entry") - pl.duration(days=(pl.col("entry_age") * 365.25).cast(pl.Int64))
    death = pl.col("entry") + pl.duration(days=(pl.col("death_years") * 365.25).cast(pl.Int64))
    soon = (death - last).dt.total_days() < 730
    died = ((death <= CLOSES) & (soon | pl.col("death_reported"))).fill_null(False)
    left = ~died & ((pl.lit(CLOSES) - last).dt.total_days() > 730)
    mci = (stage == 1) & (pl.col("amnestic") | even)  # the rest of the impaired are "impaired, not MCI"
    at_entry = stage.first().over("index")

    def age_on(when: pl.Expr) -> pl.Expr:
        return when.dt.year() - born.dt.year() - (when.dt.month() < born.dt.month())

    return visits.select(
        NACCID="person",
        NACCADC="site",
        PACKET="packet",
        FORMVER="version",
        VISITMO=day.dt.month(),
        VISITDAY=day.dt.day(),
        VISITYR=day.dt.year(),
        NACCVNUM=pl.col("visit") + 1,
        NACCFDYS="days",
        BIRTHMO=born.dt.month(),
        BIRTHYR=born.dt.year(),
        NACCAGE=age_on(day),
        NACCAGEB=age_on(pl.col("entry")),
        SEX=pl.col("female") + 1,
        EDUC=pl.col("education").cast(pl.Int16),
        NACCNE4S=_either(pl.col("index") % 5 == 0, 9, pl.col("apoe4")),
        NACCAPOE=_either(
            pl.col("index") % 5 == 0,
            9,
            (3 * pl.col("apoe2") + pl.col("apoe4")).replace_strict({0: 1, 1: 2, 3: 3, 2: 4, 4: 5, 6: 6}),
        ),
        NACCUDSD=_either(stage == 0, 1, _either(stage == 2, 4, _either(mci, 3, 2))),
        NORMCOG=(stage == 0).cast(pl.Int8),
        DEMENTED=(stage == 2).cast(pl.Int8),
        NACCTMCI=_either(mci, _either(pl.col("amnestic"), 1, 3) + (pl.col("severity") > 1.5), 8),
        NACCETPR=_either(stage == 0, 88, _either(amyloid, 1, _either(even, 2, 8))),
        NACCALZP=_either(stage == 0, 8, _either(amyloid, 1, 7)),
        NACCALZD=_either(stage == 0, 8, amyloid.cast(pl.Int8)),
        NACCAVST=count,
        NACCNVST=(pl.col("packet") != "T").sum().over("index"),
        NACCDAYS=pl.col("days").max().over("index"),
        NACCNORM=(~_ever(stage > 0)).cast(pl.Int8),
        NACCIDEM=_either((count == 1) | (at_entry == 2), 8, _ever(stage == 2).cast(pl.Int8)),
        NACCMCII=_either(
            (count == 1) | mci.first().over("index") | (at_entry == 2) | (_ever(stage == 2) & ~_ever(mci)),
            8,
            _ever(mci).cast(pl.Int8),
        ),
        NACCFAM=(amyloid & (even | _ever(stage == 2))).cast(pl.Int8),
        NACCDIED=died.cast(pl.Int8),
        NACCMOD=_either(died, death.dt.month(), 88),
        NACCYOD=_either(died, death.dt.year(), 8888),
        NACCDAGE=_either(died, age_on(death), 888),
        NACCINT=_either(died, (death - last).dt.total_days() // 30, 888),
        NACCAUTP=_either(died, even.cast(pl.Int8), 8),
        NACCACTV=(~died & ~left).cast(pl.Int8),
        NACCDSMO=_either(left, last.dt.month(), 88),
        NACCDSDY=_either(left, last.dt.day().clip(1, 28), 88),
        NACCDSYR=_either(left, last.dt.year() + 1, 8888),
        NACCNURP=_ever(pl.col("severity") > 3.5).cast(pl.Int8),
        NACCBRAA=_either(
            died & even, (pl.col("severity").max().over("index") + 2 * amyloid).clip(0, 6).cast(pl.Int8), -4
        ),
    )
