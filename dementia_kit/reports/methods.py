"""The Methods paragraph and the TRIPOD+AI checklist, from a run's real settings."""

import polars as pl

from dementia_kit.errors import listed
from dementia_kit.evaluation.bootstrap import RESAMPLES
from dementia_kit.reports.evidence import Evidence, Facts
from dementia_kit.reports.page import Page
from dementia_kit.reports.privacy import shown

_YOURS = "For the authors."


def _answers(facts: Facts) -> dict[str, str]:
    recipe = facts.recipe
    settings, fitting = recipe["settings"], recipe["settings"]["fitting"]
    network = settings.get("network", {})
    outcomes = [f"the status ({', '.join(facts.levels)})"] * ("status" in facts.weights) + [
        facts.labels[name] for name in facts.targets
    ]
    outcomes += [f"the first visit with {' or '.join(facts.onset)}"] * ("risk" in facts.weights and bool(facts.onset))
    parts = f" Its imputer was {recipe['imputer']}, and its encoder {recipe['encoder']}." if recipe["imputer"] else ""
    members = {kind: shares for kind, shares in facts.weights.items() if len(shares) > 1}
    weights = "".join(
        f" The weights for {kind} were {', '.join(f'{name} {share:.2f}' for name, share in shares.items())}."
        for kind, shares in members.items()
    )
    designs = {
        "people": f"We used {facts.folds}-fold cross-validation by person (seed {recipe['seed']}).",
        "site": f"We used {facts.folds}-fold cross-validation that held out whole sites.",
        "time": "We trained on what was known by a cut-off date, and scored people whose first visit came after it.",
        "external": "We applied the fitted model to this cohort"
        + (", recalibrating it for each fold on the other folds' people." if facts.folds > 1 else " unchanged."),
    }
    fits = (
        f"The model was the mean of {facts.splits} fits, each with other validation people"
        if facts.splits > 1
        else "The model was fitted with validation people"
    )
    return {
        "data": (
            f"The data ({facts.source}{', simulated' * facts.simulated}) held about {shown(facts.people)} "
            f"people and {shown(facts.visits)} visits."
        ),
        "outcomes": (
            f"From each visit, we forecast {listed(outcomes, 20)} at later visits, "
            "using nothing recorded after the origin."
        ),
        "inputs": f"The declared inputs were {listed(facts.labels.values(), 45)}"
        + (
            f", with {listed(network['context'])} as context."
            if network
            else ", with time, and with age and status where recorded."
        ),
        "model": (
            f"We used {recipe['model']} in dementia-kit {facts.versions['dementia-kit']}: "
            f"{facts.about[:1].lower()}{facts.about[1:]}{parts}{weights}"
        ),
        "fitting": (
            f"{fits} set aside from its training people. Their forecasts gave the 90% "
            f"intervals{' and calibrated the probabilities' * fitting['calibrate']}."
        )
        + (
            f" Settings were tuned in {facts.trials} trials inside each fold's training people." if facts.trials else ""
        ),
        "missing": (
            "Nobody was left out for missing values. Scaling and any imputation were fitted on training "
            "people, and only observed values were scored."
        ),
        "balance": "Training pairs were undersampled to equal classes."
        if network.get("balance")
        else "Classes were not balanced.",
        "design": designs[facts.split],
        "scoring": (
            "Metrics were averaged within each person and then across people, with 95% percentile intervals from "
            f"{RESAMPLES} resamples of people. The baselines were the last value carried forward, with a table of "
            "status changes, and a linear mixed model."
        ),
    }


def add_methods(page: Page, run: Evidence) -> None:
    facts, known = run.facts, _answers(run.facts)
    page.section("Methods")
    page.text(" ".join(known.values()))
    settings = [
        (part, ", ".join(f"{key} = {'auto' if value is None else value}" for key, value in own.items()))
        for part, own in facts.recipe["settings"].items()
        if own
    ]
    page.table(
        "settings",
        "The settings of the final model.",
        pl.DataFrame(settings, ["Part", "Settings"], orient="row"),
        ours=False,
    )
    external, subgroups = facts.split == "external", any(section.title == "Subgroups" for section in page.sections)
    items = [
        ("Does the title name the task, the people and the outcome?", _YOURS),
        ("Is there a structured abstract?", _YOURS),
        ("Why is the model needed, and for whom?", _YOURS),
        (
            "Is a model built, tested or both?",
            "An existing model is tested." if external else "A model is built, and tested internally.",
        ),
        ("Where do the data come from, and from when?", f"{known['data']} The authors must add the dates."),
        (
            "Who could take part, and where?",
            "The flow of people gives each exclusion. The authors must add the setting and any treatment.",
        ),
        (
            "How were the data prepared?",
            "Each value was checked against its declared range and codes, and copies of a row were merged.",
        ),
        ("What is forecast, and how far ahead?", known["outcomes"]),
        ("What are the inputs?", known["inputs"]),
        ("Why this many people?", "Every eligible person was used. The authors must say why that is enough."),
        ("What was done about gaps?", known["missing"]),
        ("How was the model built and scored?", f"{known['design']} The Methods paragraph has the rest."),
        ("Was class imbalance treated?", known["balance"]),
        ("Was fairness examined?", "Results are given by subgroup. No adjustment was made." if subgroups else _YOURS),
        ("What does the model put out?", "Probabilities, and medians with 90% intervals. No threshold was chosen."),
        ("Do training and test data differ?", "See the table of shifted inputs." if external else known["design"]),
        ("Who gave ethical approval?", _YOURS),
        (
            "Are funding, interests, protocol, data and code disclosed?",
            "The run's run.json has settings, versions and hashes. The rest is for the authors.",
        ),
        ("Were patients or the public involved?", _YOURS),
        ("Who was analysed?", "See the flow of people and Table 1."),
        ("How many people are behind each result?", "Each table of scores has a column of people."),
        ("Can others apply the model?", "The run's model folder holds it whole, with no person's id or row."),
        ("How well does it do?", "See the answer, and the sections after it."),
        ("Was the model updated?", "It was recalibrated." if external and facts.folds > 1 else "No."),
        ("What do the results mean?", _YOURS),
        (
            "What are the limits?",
            " ".join(
                [*facts.cautions, "Forecasts are scored only on people who came back. The authors must add the rest."]
            ),
        ),
        ("How would it be used in care?", _YOURS),
    ]
    page.section("TRIPOD+AI checklist")
    rows = pl.DataFrame(
        [(number, *item) for number, item in enumerate(items, 1)], ["Item", "Question", "This run"], orient="row"
    )
    page.table(
        "tripod_ai",
        "The 27 items of TRIPOD+AI (Collins et al. 2024), in our words. A journal will want the official form.",
        rows,
        ours=False,
    )
