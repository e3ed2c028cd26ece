"""The leading species of a whole run, each played against every other."""

import itertools
from typing import Any

import networkx as nx
import numpy as np

from geb.analysis import contests
from geb.analysis.species import species_name
from geb.analysis.species_run import SpeciesRun
from geb.analysis.staging import Stage, everyone_in
from neurogeny.runs.progress import with_progress
from neurogeny.statistics import false_discovery_rates, sign_flip_chance

PROGRESS, DECLINE, CYCLES, DRIFT, UNDECIDED = "progress", "decline", "cycles", "drift", "undecided"
_ORDERS, _FEWEST = 20_000, 4


def leading_species(run: SpeciesRun, most: int = 12) -> list[int]:
    """The commonest now and in each of several equal parts of the run, then the next commonest. In order of time."""
    parts, counts = max(most - 1, 1), run.species_counts
    sums = np.zeros((parts, max(run.lives.index, default=0) + 1))
    for place, seen in enumerate(counts):
        sums[place * parts // len(counts), seen.species] += np.divide(seen.sizes, sum(seen.sizes))
    ranked = [run.species_id()] if counts[-1].species else []
    ranked += [int(part.argmax()) for part in sums[::-1] if part.any()]
    ranked += np.argsort(-sums.sum(axis=0), kind="stable").tolist()
    known = (one for one in dict.fromkeys(ranked) if one in run.lives.index)
    chosen = itertools.islice((one for one in known if run.prime(one).step >= run.timeline.known_from), most)
    return sorted(chosen, key=lambda one: (run.prime(one).step, one))


def _match(run: SpeciesRun, earlier: int, later: int, replicates: int, steps: int, seed: int) -> list[float]:
    """The later one's shares, in the world of its own prime."""
    then = run.at(run.prime(later).step)

    def work() -> list[float]:
        sides = [everyone_in(run.members(species), tag) for tag, species in enumerate((later, earlier))]
        population = round(np.mean([sum(run.prime(species).sizes) for species in (later, earlier)]))
        stage, rng = Stage(then.world_spec, population), np.random.default_rng([seed, earlier, later])
        return [contests.first_sides_share(stage, sides, rng, steps, paired=False) for _ in range(replicates)]

    return then.remembered(work, "match", earlier, run.prime(earlier).step, later, replicates, steps, seed)


def verdict_on(shares: np.ndarray, decided: np.ndarray, steps: np.ndarray) -> dict[str, Any]:
    """`shares[a, b]` is a's against b, and `decided[a, b]` that a beat b beyond chance. `steps` are their primes."""
    count, later = len(shares), steps[:, None] > steps
    wins, losses, cycles = (
        int(decided[later].sum()),
        int(decided.T[later].sum()),
        int(np.trace(np.linalg.matrix_power(decided.astype(int), 3))) // 3,
    )
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(count), (_ORDERS, 1)), axis=1)
    shuffled = (shares[orders[:, :, None], orders[:, None, :]] * later).sum(axis=(1, 2))
    p, p_decline = (
        float((1 + (sign * (shuffled - shares[later].sum()) >= -1e-9).sum()) / (1 + _ORDERS)) for sign in (1, -1)
    )
    trend = PROGRESS if p <= 0.05 and wins > losses else DECLINE if p_decline <= 0.05 and losses > wins else ""
    return {
        "verdict": (trend or (CYCLES if cycles else DRIFT)) if len(set(steps)) >= _FEWEST else UNDECIDED,
        "later_wins": wins,
        "earlier_wins": losses,
        "matches": int(later.sum()),
        "cycles": cycles,
        "p": p,
    }


def tournament_graph(run: SpeciesRun, species: list[int], replicates: int, steps: int, seed: int) -> nx.DiGraph:
    graph, pairs = (
        nx.DiGraph(name="tournament", contests=replicates, steps=steps),
        list(itertools.combinations(species, 2)),
    )
    graph.add_nodes_from((one, {"name": species_name(one), "step": run.prime(one).step}) for one in species)
    edges = []
    for earlier, later in with_progress(pairs, len(pairs), "Playing the leading species against each other"):
        shares = np.array(_match(run, earlier, later, replicates, steps, seed))
        winner, loser, shares = (later, earlier, shares) if shares.mean() >= 0.5 else (earlier, later, 1 - shares)
        edges.append(
            (winner, loser, contests.outcome(shares.tolist()) | {"p": min(1, 2 * sign_flip_chance(shares - 0.5))})
        )
    matrix, decided = np.full((len(species),) * 2, 0.5), np.zeros((len(species),) * 2, bool)
    for (winner, loser, result), q in zip(edges, false_discovery_rates([edge[2]["p"] for edge in edges]), strict=True):
        graph.add_edge(winner, loser, **result, q=float(q), decided=bool(q <= 0.05))
        row, column = species.index(winner), species.index(loser)
        matrix[row, column], matrix[column, row], decided[row, column] = result["share"], 1 - result["share"], q <= 0.05
    late, primes = slice(len(species) // 2, None), np.array([run.prime(one).step for one in species])
    graph.graph |= verdict_on(matrix, decided, primes)
    graph.graph |= {
        f"late_{key}": value for key, value in verdict_on(matrix[late, late], decided[late, late], primes[late]).items()
    }
    return graph
