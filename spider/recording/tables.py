"""The rows that a generation adds to a run's tables. `spider.run` reads them back."""

import numpy as np

from neurogeny.runs import packing
from neurogeny.runs.protocol import Record
from spider.recording.arrays import individuals_to_arrays
from spider.trials.individuals import Champion, Individual, Outcome

MOVED = 1.0
"""Metres from its start that a spider must end to count as moving."""

Statistics = dict[str, int | float | None]


def statistics(outcome: Outcome, counts_explosions: bool) -> Statistics:
    """The columns of the series. They leave out spiders that exploded, and are None if all did."""
    exploded = outcome.exploded
    scores, north, east = (part[~exploded] for part in outcome[:3])
    distances = np.hypot(north, east)
    measures = {
        "mean_score": scores.mean,
        "best_score": scores.max,
        "mean_distance": distances.mean,
        "mean_north": north.mean,
        "moving": (distances > MOVED).mean,
    }
    columns = {name: float(measure()) if len(scores) else None for name, measure in measures.items()}
    return {**columns, "exploded": int(exploded.sum())} if counts_explosions else {**columns}


def _packed(individuals: list[Individual]) -> bytes | None:
    return packing.pack(individuals_to_arrays(individuals)) if individuals else None


def generation_records(
    generation: int, outcome: Outcome, candidates: list[Individual], demes: int, counts_explosions: bool
) -> list[Record]:
    scores = outcome.scores.reshape(demes, -1)
    with np.errstate(invalid="ignore"):  # A deme with no spider left has no mean.
        means = np.nansum(scores, axis=1) / (~np.isnan(scores)).sum(axis=1)
    return [
        Record("series", generation, statistics(outcome, counts_explosions)),
        Record("demes", generation, {"mean_scores": means.astype("<f4").tobytes()}),
        Record("champions", generation, {"champion": _packed(candidates)}),
        Record("scores", generation, {"scores": packing.pack({"scores": outcome.scores})}),
    ]


def champion_figures(champion: Champion | None) -> Statistics:
    figures = zip(
        ("champion_score", "champion_low", "champion_high"), champion[1:] if champion else [np.nan] * 3, strict=True
    )
    return {name: None if np.isnan(figure) else figure for name, figure in figures}


def retry_record(generation: int, champion: Champion | None) -> Record:
    spider = _packed([champion.individual] if champion else [])
    return Record("retries", generation, {**champion_figures(champion), "champion": spider})


def rescore_record(generation: int, score: float | None) -> Record:
    return Record("rescores", generation, {"pybullet_score": score})
