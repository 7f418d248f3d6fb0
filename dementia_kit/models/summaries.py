"""What is known of each column up to each visit (after Zhang et al. 2025, longitudinal to cross-sectional)."""

import numpy as np

from dementia_kit.arrays import Floats
from dementia_kit.models.panel import Panel, cells_at


def _over_people(panel: Panel, values: Floats, combine: np.ufunc) -> Floats:
    """`combine`, accumulated within each person: everyone's second visit at once, then everyone's third, and so on."""
    running = values.astype(float, order="C")
    for number in range(1, panel.counts.max(initial=0)):
        rows = panel.starts[panel.counts > number] + number
        running[rows] = combine(running[rows - 1], running[rows])
    return running.astype(values.dtype, copy=False)


def running_sum(panel: Panel, values: Floats) -> Floats:
    """Each column's sum over the person's visits so far."""
    return _over_people(panel, values, np.add)


def summarise(panel: Panel, values: Floats, *, extremes: bool) -> dict[str, Floats]:
    """For each visit and column: the last value, the mean, the change since the first and the years since the last.

    With `extremes`, also the lowest and highest. All are NaN until the column is first observed.
    """
    seen = ~np.isnan(values)
    rows = panel.latest(seen)
    count = np.cumsum(seen, axis=0, dtype=np.int32)
    count -= (count - seen)[panel.starts[panel.person]]
    last = cells_at(values, rows)
    summaries = {
        "last": last,
        "mean": np.where(count > 0, running_sum(panel, np.nan_to_num(values)) / np.maximum(count, 1), np.nan),
        "change": last - cells_at(values, panel.latest(seen & (count == 1))),
        "stale": np.where(rows >= 0, panel.years[:, None] - panel.years[rows], np.nan),
    }
    if extremes:
        summaries["lowest"] = _over_people(panel, last, np.fmin)
        summaries["highest"] = _over_people(panel, last, np.fmax)
    return {name: summary.astype(np.float32) for name, summary in summaries.items()}
