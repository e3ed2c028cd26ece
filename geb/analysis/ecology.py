"""Who kills, mates with, replaces and listens to whom. Totals are exact, and a sample shares them out among species."""

import bisect
import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.special import gammaincinv

from geb.analysis.species import SpeciesCounts, species_name, tally_encounters
from geb.analysis.species_run import SpeciesRun
from geb.engine import BIRTH, KILL, LISTENING, LONE_REPLACEMENT, REPLACEMENT
from geb.organisms.heredity import take_step
from geb.recording.encounters import RECORDED, sample_encounters
from neurogeny.errors import InputError
from neurogeny.runs.progress import with_progress

RELATIONS = {
    "kills": (KILL,),
    "mates_with": (BIRTH, REPLACEMENT),
    "replaces": (REPLACEMENT, LONE_REPLACEMENT),
    "listens_to": (LISTENING,),
}
_ENOUGH_SAMPLES, _REPLAYED_STEPS, _MOST_CHECKPOINTS, _PATIENCE = 10, 200, 25, 10
Pair = tuple[int, int]


class Period(NamedTuple):
    """From one snapshot to the next."""

    totals: list[int]
    shares: dict[int, float]
    """Of each species, when the sample was taken."""
    sample: list[list[int]]


def _shares(seen: SpeciesCounts) -> dict[int, float]:
    return {species: size / sum(seen.sizes) for species, size in seen.counts.items()}


def _replayed_samples(run: SpeciesRun, seen: Sequence[SpeciesCounts]) -> Iterator[tuple[int, int, list[list[int]]]]:
    """All that happens in some steps that are quick to reach: the period, the nearest snapshot and the sample."""
    steps = [one.step for one in seen]
    starts = [one.clock for one in run.timeline.checkpoints if steps[0] < one.clock < steps[-1]]
    starts = [steps[0]] * (run.replay_seconds(steps[0]) < _PATIENCE) + starts[:: 1 + len(starts) // _MOST_CHECKPOINTS]
    for start, following in with_progress(itertools.pairwise([*starts, steps[-1]]), len(starts), "Sampling encounters"):
        period = bisect.bisect_right(steps, start)
        nearest = min((period - 1, period), key=lambda place: (not seen[place].species, abs(steps[place] - start)))
        replay, sorter = run.replay(start), run.at(steps[nearest]).sorter
        replay.advance_to(start)
        for _ in range(start, min(start + _REPLAYED_STEPS // len(starts), following, steps[period])):
            heredity, most = take_step(replay), dict.fromkeys(RECORDED, 1000) | {LISTENING: RECORDED[LISTENING]}
            yield period, nearest, tally_encounters(sample_encounters(heredity, most), sorter)


def _periods(run: SpeciesRun, seen: Sequence[SpeciesCounts]) -> list[Period]:
    periods = [
        Period(later.interactions, _shares(later if later.species else earlier), later.encounters)
        for earlier, later in itertools.pairwise(seen)
    ]
    if periods and sum(bool(one.sample) for one in periods) < max(_ENOUGH_SAMPLES, len(periods) / 2):
        with contextlib.suppress(InputError):  # Without its plugins, it cannot be replayed.
            replayed = run.remembered(lambda: list(_replayed_samples(run, seen)), "encounters", seen[0].step)
            for (place, nearest), rows in itertools.groupby(replayed, lambda row: row[:2]):
                sample = [row for *_, tallies in rows for row in tallies]
                periods[place - 1] = Period(periods[place - 1].totals, _shares(seen[nearest]), sample)
    return periods


def _by_chance(shares: dict[int, float]) -> dict[Pair, float]:
    return {(actor, other): shares[actor] * shares[other] for actor in shares for other in shares}


def _estimates(periods: Sequence[Period], kind: int) -> dict[Pair, np.ndarray]:
    """For each pair: its count, that count's variance, what chance would give, and how many were seen."""
    sums: dict[Pair, np.ndarray] = defaultdict(lambda: np.zeros(4))
    exposure, unsampled = Counter[Pair](), list[tuple[int, dict[Pair, float]]]()
    for totals, shares, sample in (period for period in periods if period.totals[kind]):
        total, chances, found = totals[kind], _by_chance(shares), Counter[Pair]()
        for _, actor, other, count in (row for row in sample if row[0] == kind):
            found[actor, other] += count
        size = found.total()
        for pair, chance in chances.items():
            sums[pair][2] += total * chance
            exposure[pair] += size * chance  # type: ignore[assignment]
        for pair, count in found.items():
            unseen = max(0, 1 - size / total) if kind != LISTENING else 1
            variance = (total / size) ** 2 * count * (1 - count / (size + (len(shares) > 1))) * unseen
            sums[pair] += total * count / size, variance, 0, count
        unsampled += [(total, chances)] * (not size)
    # Where nothing was sampled, a pair does as much more or less than chance as it did elsewhere.
    guessed = Counter[Pair]()
    for total, chances in unsampled:
        weights = {pair: chance * (sums[pair][3] + 0.5) / (exposure[pair] + 0.5) for pair, chance in chances.items()}
        # No edge is made up for a pair that was often watched and never seen.
        weights = {pair: weights[pair] for pair in weights if sums[pair][3] or exposure[pair] < 3} or weights
        for pair, weight in weights.items():
            sums[pair][0] += (count := total * weight / sum(weights.values()))
            guessed[pair] += count * (len(chances) > 1)
    for pair, count in guessed.items():
        sums[pair][1] += count**2 / (sums[pair][3] + 0.5)
    return sums


def _whole_numbers(counts: np.ndarray) -> np.ndarray:
    """With the same sum."""
    return np.diff(np.rint(counts.cumsum()), prepend=0).astype(int)


def _interval(count: float, variance: float, total: float) -> tuple[int, int]:
    """At 95%, as for a Poisson count of the same relative spread."""
    if variance < 1e-9:
        return round(count), round(count)
    hits = count**2 / variance
    low, high = gammaincinv([hits, hits + 1], [0.025, 0.975]) * count / hits
    return int(low), int(np.ceil(min(high, total)))


def ecology_graph(run: SpeciesRun, seen: Sequence[SpeciesCounts]) -> nx.MultiDiGraph:
    """What happened from the first of these snapshots to the last. An edge's key is its `kind`."""
    periods, span = _periods(run, seen), seen[-1].step - seen[0].step
    graph = nx.MultiDiGraph(name="ecology", first_step=seen[0].step, last_step=seen[-1].step)
    abundance: dict[int, float] = defaultdict(float) if span else dict(seen[0].counts)
    for earlier, later in itertools.pairwise(seen):
        for species, size in [*earlier.counts.items(), *later.counts.items()]:
            abundance[species] += size * (later.step - earlier.step) / span / 2
    colours = run.lives["colour"]
    for species, mean in sorted(abundance.items()):
        graph.add_node(species, name=species_name(species), mean_count=float(mean), colour=colours[species])
    by_kind = {kind: _estimates(periods, kind) for kind in RECORDED}
    for relation, kinds in RELATIONS.items():
        pairs = sorted({pair for kind in kinds for pair in by_kind[kind]})
        rows = np.array([sum(by_kind[kind][pair] for kind in kinds) for pair in pairs]).reshape(-1, 4)
        for pair, count, (estimate, variance, expected, sampled) in zip(
            pairs, _whole_numbers(rows[:, 0]).tolist(), rows.tolist(), strict=True
        ):
            if count:
                low, high = _interval(estimate, variance, rows[:, 0].sum())
                bounds = {"low": min(low, count), "high": max(high, count), "sampled": int(sampled)}
                graph.add_edge(*pair, relation, kind=relation, count=count, **bounds, expected=expected)
    return graph
