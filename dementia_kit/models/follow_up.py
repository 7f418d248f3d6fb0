"""What followed each visit: years at risk and events, by cause and piece of time.

Onset is seen only at visits, and ill people drop out sooner. So those who come back are weighted by the inverse of
their chance of doing so, given what was known at the visit before.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from dementia_kit.arrays import Bools, Floats, Ints
from dementia_kit.evaluation.survival import CAUSES, EDGES
from dementia_kit.models.panel import Panel, ranges
from dementia_kit.models.penalised import fit_linear, log_loss

_LEAST_CHANCE = 0.2
_HEAVIEST = 20
_HALF_A_PIECE = 2.5  # years, for the open-ended last one


@dataclass(frozen=True)
class FollowUp:
    exposure: Floats  # [visit, cause, piece]
    events: Floats

    def base(self) -> Floats:
        """Log rates a year [cause, piece], shrunk toward each cause's overall rate."""
        exposure, events = self.exposure.sum(axis=0), self.events.sum(axis=0)
        overall = (events.sum(axis=1, keepdims=True) + 1e-3) / (exposure.sum(axis=1, keepdims=True) + 1)
        return np.log((events + 1) / (exposure + 1 / overall)).astype(np.float32)


def _gaps(panel: Panel) -> Floats:
    gaps = np.diff(panel.years)[panel.later[:-1] > 0]
    return gaps if len(gaps) else np.ones(1)


def _died_in_sight(panel: Panel) -> Bools:
    """Who died before their next visit was overdue. Whether the rest had an onset first is unknown."""
    since = panel.followed - panel.years[panel.ends]
    return panel.died & (since <= np.quantile(_gaps(panel), 0.75))


def first_events(panel: Panel) -> tuple[Floats, Ints]:
    """For each person, the years to their first event, and which: 0 none by the last visit, 1 onset, 2 death."""
    onset = np.minimum.reduceat(np.where(panel.reached, panel.years, np.inf), panel.starts)
    died, last = _died_in_sight(panel), panel.years[panel.ends]
    event = np.where(np.isfinite(onset), 1, 2 * died)
    return np.choose(event, [last, onset, panel.followed]), event


def _chance_of_return(panel: Panel, alive: Bools) -> Floats:
    statuses = panel.stages
    known = np.column_stack([np.ones(len(alive)), statuses, panel.age, panel.years / 5, panel.last_scores])
    known = np.nan_to_num(known).clip(-5, 5)
    penalty = np.full((known.shape[1], 2), 10.0)
    penalty[0] = 0.01
    returned = (panel.later[alive] > 0).astype(int)
    weights = fit_linear(known[alive], lambda logits: log_loss(logits, returned), penalty)
    return np.maximum(softmax(known @ weights, axis=1)[:, 1], _LEAST_CHANCE)  # type: ignore[no-any-return]


def _spread(index: Ints, start: Floats, stop: Floats, weight: Floats, happened: Floats, piece: int) -> Floats:
    """Each origin's weighted years at risk and events, in one piece of time."""
    low, high = EDGES[piece : piece + 2]
    inside = (stop <= high) & ((stop > low) | (piece == 0))
    amounts = (stop.clip(low, high) - start.clip(low, high), happened * inside)
    return np.array([np.bincount(index, weight * amount) for amount in amounts], float)


def follow_up(panel: Panel, origins: Ints) -> FollowUp:
    """The follow-up of these visits, made of the spans from each later visit to the next."""
    years, last, gap = panel.years, panel.later == 0, _gaps(panel).mean()
    dies = last & _died_in_sight(panel)[panel.person]
    ends = np.where(dies, panel.followed[panel.person], np.where(last, years + gap, np.roll(years, -1)))
    onsets = ~panel.reached & ~last & np.roll(panel.reached, -1)
    chance = _chance_of_return(panel, ~dies)
    burden = np.log(chance) - np.log(chance).cumsum()

    index = np.repeat(np.arange(len(origins)), panel.later[origins] + 1)
    span, origin = ranges(origins, panel.later[origins] + 1), origins[index]
    start, stop, free = years[span] - years[origin], ends[span] - years[origin], ~panel.reached[span]
    # A span that nobody saw the end of is no time free of onset, or whatever foretells dropout would seem protective.
    seen = np.where(last, dies, 1 / chance)[span]
    onset, death = 1.0 * onsets[span], 1.0 * dies[span]
    causes = ((seen, onset), (1.0, death))[: 1 + panel.layout.deaths]
    # Where the living have a last contact, deaths need no visits and no weights.
    contacts = np.isfinite(panel.followed[~panel.died]).any()
    left = np.nan_to_num(panel.followed[panel.person[origins]] - years[origins])
    direct = np.arange(len(origins)), 0 * left, left, np.ones(len(left)), 1.0 * panel.died[panel.person[origins]]
    found = np.zeros((len(EDGES) - 1, CAUSES, 2, len(origins)), np.float32)
    for piece, (low, high) in enumerate(pairwise(EDGES)):
        # A factor that everyone shares within a piece changes no hazard, and keeps late weights near 1.
        logs = burden[span] - burden[origin] + np.log(chance.mean()) * low / gap
        weight = np.exp(np.minimum(logs, np.log(_HEAVIEST)))
        if panel.layout.onset.any():
            # Onsets bunch where visits do. Ending each at its piece's middle keeps the risk at the edges right.
            early = (min((low + high) / 2, low + _HALF_A_PIECE) - stop) * (onset + death)
            shift = _spread(index, start, stop, weight * free * seen, early, piece)[1]
            for cause, (share, happened) in enumerate(causes):
                found[piece, cause] = _spread(index, start, stop, weight * free * share, happened, piece)
                found[piece, cause, 0] += shift
        if panel.layout.deaths:
            found[piece, 2] = _spread(*direct, piece) if contacts else _spread(index, start, stop, weight, death, piece)
    return FollowUp(*np.ascontiguousarray(found.clip(0).transpose(2, 3, 1, 0)))
