"""A run: its forecasts, scores and model, and its folder."""

import json
import platform
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from dementia_kit import outputs
from dementia_kit.cohorts.cohort import Cohort
from dementia_kit.errors import InputError
from dementia_kit.evaluation.scoring import SCHEMA, Group, Scorer, score_risks
from dementia_kit.models.forecaster import Forecaster
from dementia_kit.outputs import Location
from dementia_kit.progress import working
from dementia_kit.reports.evidence import Evidence, Facts
from dementia_kit.studies.describing import describe
from dementia_kit.studies.forecasting import HeldOut
lazy from dementia_kit.reports.run_page import run_page

FORMAT = 1
MANIFEST = "run.json"
_ADVICE = "Make one with `dkit run`."
_MOST_SUBGROUPS = 12  # of one variable


@dataclass(frozen=True, repr=False)
class Run(Evidence):
    """`scores` has each metric with its interval; `predictions` has each held-out forecast beside what was found."""

    model: Forecaster | Path | None = None  # the final model, or its folder
    folder: Path | None = None

    def save(self, folder: Location) -> Run:
        """Write the results, the model and the report."""
        with working("Writing the report", 1) as advance, outputs.new_folder(folder, MANIFEST) as draft:
            self.predictions.write_parquet(draft / "predictions.parquet")
            outputs.write_json(draft / "metrics.json", self.scores.to_dicts())
            (draft / "results").mkdir()
            for name, table in self.tables.items():
                table.write_parquet(draft / "results" / f"{name}.parquet")
            outputs.write_manifest(draft, MANIFEST, FORMAT, self.facts.model_dump(mode="json"))
            if isinstance(self.model, Path):
                shutil.copytree(self.model, draft / "model")
            elif self.model:
                self.model.write(draft / "model")
            run_page(self).write(draft)
            advance(1)
        return replace(
            self, folder=Path(folder), model=Path(folder, "model") if isinstance(self.model, Path) else self.model
        )

    @classmethod
    def load(cls, folder: Location | Run) -> Run:
        if isinstance(folder, Run):
            return folder
        path = Path(folder)
        with outputs.opened(path, MANIFEST, FORMAT, _ADVICE) as manifest:
            return cls(
                Facts.model_validate({key: manifest[key] for key in Facts.model_fields}),
                pl.DataFrame(json.loads((path / "metrics.json").read_text(encoding="utf-8")), SCHEMA),
                pl.read_parquet(path / "predictions.parquet", glob=False),
                {
                    Path(name).stem: pl.read_parquet(path / name, glob=False)
                    for name in manifest["files"]
                    if name.startswith("results/")
                },
                path / "model" if (path / "model").is_dir() else None,
                path,
            )

    def __repr__(self) -> str:
        return f"Run({self.facts.label} on {self.facts.source}: {self.facts.people:,} people)"

    def _repr_html_(self) -> str:
        return run_page(self)._repr_html_()


def _subgroups(scorer: Scorer, people: pl.DataFrame) -> list[Group]:
    of_pairs = scorer.pairs.select("person").join(people, on="person", how="left", maintain_order="left")
    groups = []
    for by in people.columns[1:]:
        largest = people[by].drop_nulls().rename("level").value_counts().sort(-pl.col("count").cast(int), "level")
        for level in largest["level"][:_MOST_SUBGROUPS].sort():
            groups.append((by, level, np.asarray((of_pairs[by] == level).fill_null(False))))
    return groups


def gather(
    cohort: Cohort, model: Forecaster, held_out: HeldOut, design: Mapping[str, Any], **tables: pl.DataFrame
) -> Run:
    """Score held-out forecasts, and gather all that the report is drawn from."""
    coding, source, provenance = model.coding, cohort.source, cohort.provenance
    targets = [name for name in source.variables if f"{name}_observed" in held_out.predictions]
    tables |= describe(cohort, model) | {"risks": held_out.risks, "importance": held_out.importance}
    with working("Scoring", 2) as advance:
        scorer = Scorer(held_out.predictions, coding.levels, targets)
        scores = [scorer.scores(), score_risks(held_out.risks, model.recipe.label)]
        advance(1)
        brief = Scorer(scorer.pairs, coding.levels, targets[:1])
        scores.append(brief.scores(_subgroups(scorer, tables["subgroups"])))
        advance(1)
    facts = Facts(
        label=model.recipe.label,
        about=(type(model.recipe.build()).__doc__ or "").split("\n")[0],
        recipe=model.recipe.model_dump(mode="json"),
        splits=len(model.states),
        weights=model.finish["weights"],
        source=source.title or source.name,
        cohort=cohort.digest,
        inputs=tuple(one["sha256"] for one in provenance.inputs if "sha256" in one),
        people=cohort.people.height,
        visits=cohort.visits.height,
        simulated=provenance.simulated,
        cautions=tuple(dict.fromkeys([*provenance.cautions, *model.training.cautions, *design.get("cautions", ())])),
        levels=coding.levels,
        onset=coding.onset,
        deaths=coding.deaths,
        targets=tuple(targets),
        labels={name: source.label(name) for name in model.recipe.variables if name in source.variables},
        units={name: source.variables[name].unit or "" for name in targets},
        versions={"python": platform.python_version()}
        | {name: version(name) for name in ("dementia-kit", "torch", "lightgbm", "polars", "numpy")},
        **{key: value for key, value in design.items() if key != "cautions"},
    )
    return Run(facts, pl.concat(scores), held_out.predictions, tables, model)


def report(run: Location | Run, output: Location | None = None) -> Run:
    """Draw a run's report again, with no training, in its own folder or in `output`."""
    loaded = Run.load(run)
    if not (folder := output or loaded.folder):
        raise InputError("This run has no folder yet. Name one as `output`.")
    return loaded.save(folder)
