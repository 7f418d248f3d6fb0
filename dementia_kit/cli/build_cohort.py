from typing import Any

import click

import dementia_kit
from dementia_kit.cli import options
from dementia_kit.cli.terminal import say, show
from dementia_kit.errors import listed


@click.command("build-cohort")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--source",
    metavar="NAME|FILE.toml",
    help="What the table means. By default, its headings pick a registered source.",
)
@click.option("--preset", metavar="NAME", help="A paper's selection of people: liu2025 or jung2024.")
@options.output("The cohort's folder.", "cohort")
@options.file_options
def command(**given: Any) -> None:
    """Turn raw tables into a checked cohort, and show who was left out and why."""
    cohort = dementia_kit.build_cohort(**given)
    provenance, visits = cohort.provenance, cohort.visits
    show(cohort.attrition(), f"Source: {cohort.source.name}{' (simulated data)' * provenance.simulated}")
    if cohort.levels:
        say(
            "Visits by status: "
            + ", ".join(f"{level} {(visits['status'] == level).sum():,}" for level in cohort.levels)
        )
    absent = [f"Absent from the file (cohort.json lists all): {listed(provenance.absent, 20)}."] * bool(
        provenance.absent
    )
    for note in (*provenance.notes, *absent, *provenance.cautions):
        say(f"Note: {note}")
    say(f"Wrote {cohort.people.height:,} people and {visits.height:,} visits to {given['output']}")
