"""Made-up people in ADNIMERGE's layout: `python -m dkit_adni.sample > sample.csv`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import dementia_kit


def sample(people: int = 200, seed: int = 0) -> pl.DataFrame:
    """dementia-kit's simulated clinic, under ADNI's names and scales."""
    with TemporaryDirectory() as folder:
        clinic = pl.read_parquet(dementia_kit.simulate("smc", Path(folder, "clinic.parquet"), people=people, seed=seed))
    date, abeta = pl.col("visit_date"), (1900 - 12 * pl.col("centiloid")).round()
    months = ((date - date.first().over("patient_id")).dt.total_days() / 182.6).round().cast(int) * 6
    return clinic.select(
        RID="patient_id",
        VISCODE=pl.when(months == 0).then(pl.lit("bl")).otherwise("m" + months.cast(str).str.zfill(2)),
        EXAMDATE=date,
        AGE=pl.col("age").first().over("patient_id"),
        PTGENDER=pl.col("sex").replace({"F": "Female", "M": "Male"}),
        PTEDUCAT="education",
        APOE4="apoe4",
        DX=pl.col("diagnosis").replace({"aMCI": "MCI", "dementia": "Dementia"}),
        MMSE="K_MMSE",
        CDRSB="CDR_SB",
        ADAS13=(85 - 2 * pl.col("K_MMSE") - 2 * pl.col("SVLT_delayed")).clip(0, 85),
        Hippocampus="hippocampal_volume",
        Ventricles=(pl.col("ICV") * 0.03 * (4 - pl.col("temporal"))).round(),
        ICV="ICV",
        AV45=pl.when(months == 0).then((0.97 + pl.col("centiloid") / 190).round(3)),
        ABETA=pl.when(months > 0)
        .then(None)
        .when(abeta > 1700)
        .then(pl.lit(">1700"))
        .otherwise(abeta.clip(200).cast(str)),
    )


if __name__ == "__main__":
    sample().write_csv(sys.stdout)
