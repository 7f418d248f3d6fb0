"""Who is in the cohort, and what is known of them."""

import polars as pl
from matplotlib.ticker import MaxNLocator

from dementia_kit.reports import drawing, privacy
from dementia_kit.reports.evidence import Evidence
from dementia_kit.reports.numbers import number
from dementia_kit.reports.page import Page
from dementia_kit.reports.privacy import shown

_MOST_BARS = 20


def add_flow(page: Page, flow: pl.DataFrame) -> None:
    rows = [
        {"Step": row["step"], "People": shown(row["people"]), "Visits": shown(row["visits"], row["people"])}
        | {
            f"{what.title()} left out": ""
            if row[f"{what} left out"] is None or row[f"{what} left out"] < 0
            else shown(row[f"{what} left out"])
            for what in ("people", "visits")
        }
        for row in flow.iter_rows(named=True)
    ]
    page.table("flow", "The people and visits left after each step.", pl.DataFrame(rows))


def table_one(baseline: pl.DataFrame, order: tuple[str, ...]) -> pl.DataFrame:
    sizes = dict(baseline.group_by("group", maintain_order=True).agg(pl.col("of").first()).rows())
    groups = [group for group in dict.fromkeys([*order, *sizes]) if sizes.get(group, 0) >= privacy.THRESHOLD]
    rows: dict[str, dict[str, str]] = {"People": {group: shown(sizes[group]) for group in groups}}
    # A rare level could name someone, so it gets no row.
    common = pl.col("level").fill_null("").eq("") | (
        pl.col("people").sum().over("variable", "level") >= privacy.THRESHOLD
    )
    for row in baseline.filter(common, pl.col("group").is_in(groups)).iter_rows(named=True):
        if row["of"] < privacy.THRESHOLD:
            cell = "-"
        elif row["level"] is None:
            cell = f"{number(row['mean'])} ({number(row['sd'], row['mean'])})"
        else:
            cell = privacy.share(row["people"], row["of"])
        name = f"{row['variable']}: {row['level']}" if row["level"] else row["variable"]
        rows.setdefault(name, dict.fromkeys(groups, shown(0)))[row["group"]] = cell
    return pl.DataFrame([{"At the first visit": name, **cells} for name, cells in rows.items() if groups])


def _add_gaps(page: Page, run: Evidence) -> None:
    followed = privacy.enough(run.tables["follow_up"])
    gaps = [
        (name, 1 - privacy.rounded(seen) / max(privacy.rounded(visits), 1))
        for name, seen, visits in run.tables["missing"].rows()
    ]
    missing = pl.DataFrame(gaps, {"variable": pl.String, "missing": pl.Float64}, orient="row").with_columns(
        pl.col("missing").round(2)
    )
    worst = missing.sort("missing", descending=True, maintain_order=True).head(_MOST_BARS).reverse()
    figure, (left, right) = drawing.panels(
        ["Visits without a value (%)", "People followed this long"], height=max(2.3, 0.19 * worst.height)
    )
    left.barh(range(worst.height), 100 * worst["missing"].to_numpy(), color=drawing.COLOURS[0])
    left.set_yticks(range(worst.height), [drawing.wrapped(name, 40) for name in worst["variable"]])
    left.set_xlim(left=0)
    right.bar(followed["years"], followed["people"], color=drawing.COLOURS[0])
    right.set_xlabel("Years from the first visit")
    right.xaxis.set_major_locator(MaxNLocator(integer=True))
    which = (
        f"The {_MOST_BARS} inputs most often missing"
        if missing.height > _MOST_BARS
        else "How often each input is missing"
    )
    page.figure(
        "missing_and_follow_up",
        f"{which}, and the length of follow-up.",
        figure,
        pl.concat([missing, followed], how="diagonal"),
    )


def add_people(page: Page, run: Evidence) -> None:
    page.section("People")
    add_flow(page, run.tables["flow"])
    caption = "Table 1. By status at the first visit: the mean (SD), or people (share of those with a value)."
    page.table("table_1", caption, table_one(run.tables["baseline"], run.facts.levels))
    _add_gaps(page, run)
    if "shift" in run.tables:
        rows = [
            {
                "Input": run.facts.labels.get(row["variable"], row["variable"]),
                "People with a value": shown(row["people"]) if row["people"] else "absent",
                "Training mean": number(row["training_mean"]),
                **{
                    title: number(row[key] if row["people"] >= privacy.THRESHOLD else None)
                    for title, key in {
                        "Mean here": "mean",
                        "Shift in training SDs": "shift",
                        "SD here over training SD": "sd_ratio",
                    }.items()
                },
            }
            for row in run.tables["shift"].iter_rows(named=True)
        ]
        page.table("shift", "How this cohort's inputs differ from the training people's.", pl.DataFrame(rows))
