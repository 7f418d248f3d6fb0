"""A run's report."""

from dementia_kit.reports import drawing, privacy
from dementia_kit.reports.answer import add_answer
from dementia_kit.reports.differences import add_drivers, add_subgroups
from dementia_kit.reports.evidence import Evidence
from dementia_kit.reports.methods import add_methods
from dementia_kit.reports.page import Page
from dementia_kit.reports.people import add_people
from dementia_kit.reports.risks import add_risks
from dementia_kit.reports.status import add_status
from dementia_kit.reports.variables import add_variables


@drawing.style()
def run_page(run: Evidence) -> Page:
    facts = run.facts
    page = Page(
        f"{'Validation of' if facts.split == 'external' else 'Forecasts by'} {facts.label}",
        f"{facts.source}. About {privacy.shown(facts.people)} people and {privacy.shown(facts.visits)} visits.",
        facts.simulated,
        facts.cautions,
        f"This page holds no person's id, row or date. {privacy.RULE}",
    )
    for add in (add_answer, add_people, add_status, add_variables, add_risks, add_subgroups, add_drivers, add_methods):
        add(page, run)
    return page
