"""The plain answer that a report opens with."""

import polars as pl

from dementia_kit.errors import listed
from dementia_kit.reports import privacy
from dementia_kit.reports.evidence import Evidence
from dementia_kit.reports.numbers import group_name, number, verdict, with_interval
from dementia_kit.reports.page import Page

_OUTCOMES = {"better": "beats", "worse": "does worse than", "no clear difference": "is not clearly different from"}


def add_answer(page: Page, run: Evidence) -> None:
    facts = run.facts
    scores = privacy.enough(run.scores).filter(pl.col("by").is_in(["all", "horizon"]))
    own = {
        (row["group"], row["target"], row["metric"]): row
        for row in scores.filter(model=facts.label).iter_rows(named=True)
    }
    page.section("The answer")
    brier, area = own.get(("all", "status", "brier")), own.get(("all", "status", "auc"))
    if brier and area and run.has_status and brier["gain"] is not None:
        whom = f" of people not yet at {' or '.join(facts.onset)}" if facts.onset else ""
        page.text(
            f"For the later status{whom}, the model "
            f"{_OUTCOMES.get(verdict(brier), 'cannot be compared with')} carrying the last status forward: "
            f"its Brier score is {number(brier['value'])} against "
            f"{number(brier['value'] + brier['gain'])}, and its AUC is {with_interval(area)}.",
            "lead",
        )
    errors = [own["all", name, "mae"] for name in facts.targets if ("all", name, "mae") in own]
    clauses = [
        f"{phrase} the last value for {listed(names, 4)}"
        for outcome, phrase in _OUTCOMES.items()
        if (names := [facts.labels[row["target"]] for row in errors if verdict(row) == outcome])
    ]
    if clauses:
        page.text(f"By mean absolute error, it {', and '.join(clauses)}.", "lead")
    if not own:
        page.text("Too few people were scored to show a result.", "lead")
    rows = []
    for by, group in scores.select("by", "group").unique(maintain_order=True).rows():
        row = {"Horizon": group_name(by, group)}
        if (group, "status", "brier") in own and run.has_status:
            row |= {
                "Status: AUC": with_interval(own[group, "status", "auc"]),
                "Status: against carry-forward": verdict(own[group, "status", "brier"]),
            }
        if errors := [
            own[group, name, "mae"]
            for name in facts.targets
            if (group, name, "mae") in own and own[group, name, "mae"]["gain"] is not None
        ]:
            cuts = [one["gain"] / (one["value"] + one["gain"]) for one in errors if one["value"] + one["gain"] > 0]
            row["Variables: error against carry-forward"] = f"{-sum(cuts) / len(cuts):+.0%}" if cuts else "-"
            row["Variables clearly better"] = f"{[verdict(one) for one in errors].count('better')} of {len(errors)}"
        rows.append(row)
    caption = (
        "Held-out people, with 95% intervals. An AUC of 0.5 is chance, and 1 is perfect. "
        "A difference is clear where its paired interval leaves out 0."
    )
    page.table("answer", caption, pl.DataFrame(rows))
