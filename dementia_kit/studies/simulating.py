"""`dkit simulate`."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from dementia_kit import outputs
from dementia_kit.errors import InputError, unknown
from dementia_kit.outputs import Location
from dementia_kit.progress import working
from dementia_kit.simulation.smc import simulate_smc
from dementia_kit.simulation.uds import simulate_uds

MOST_PEOPLE = 1_000_000


def simulate(
    source: str,
    output: Location,
    *,
    people: int = 657,
    seed: int = 0,
    truth: Location | None = None,
    wide: bool = False,
    diagnosis: bool = True,
    amyloid_effect: float = 1.0,
) -> Path:
    """Write a raw `uds` or `smc` file, and to `truth` the latent state of every scheduled visit.

    `wide`, `diagnosis` and `amyloid_effect` (the log of how much faster amyloid-positive people decline) shape `smc`.
    """
    if source not in ("uds", "smc"):
        raise unknown("simulator", source, ["uds", "smc"])
    if not 1 <= people <= MOST_PEOPLE or seed < 0:
        raise InputError(f"Expected 1 to {MOST_PEOPLE:,} people and a seed of 0 or more, found {people} and {seed}.")
    if source == "uds" and (wide or not diagnosis or amyloid_effect != 1):
        raise InputError("--wide, --no-diagnosis and --amyloid-effect apply to smc only. Leave them out.")
    for path in filter(None, (output, truth)):
        outputs.check_table_path(path)
    pieces = (
        simulate_uds(people, seed) if source == "uds" else [simulate_smc(people, seed, amyloid_effect, diagnosis, wide)]
    )
    truths = []

    def raw_pieces() -> Iterator[pl.DataFrame]:
        with working("Simulating", people) as advance:
            for raw, known in pieces:
                truths.append(known if truth else known.clear())
                yield raw
                advance(known["person"].n_unique())

    if Path(output).suffix.lower() == ".csv":
        with outputs.new_file(output) as draft, draft.open("wb") as file:
            for number, raw in enumerate(raw_pieces()):
                raw.write_csv(file, include_header=not number)
    else:
        outputs.write_table(pl.concat(raw_pieces(), how="vertical_relaxed"), output)
    if truth:
        outputs.write_table(pl.concat(truths), truth)
    return Path(output)
