"""CMA-ES and MAP-Elites, from the libraries `cma` and pyribs.

A checkpoint holds only arrays, so each generation makes the library's object afresh from those.
"""

import functools
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from spider.grammars.vectors import VectorGrammar
from spider.selections import Child, Elite, Generation, selection

_PARTS = "mean", "sigma", "pc", "adapt_sigma.ps", "sm.C", "countiter", "countevals"
"""All that lasts from one of `cma`'s iterations to the next."""


def _owner(strategy: Any, part: str) -> tuple[Any, str]:
    *path, name = part.split(".")
    return functools.reduce(getattr, path, strategy), name


@selection(vectors=True, needs="cma", fewest=6)
def cma_es(generation: Generation) -> list[Child]:
    """Hansen's evolution strategy. Each generation is one sample, whatever its demes."""
    import cma
    from threadpoolctl import threadpool_limits

    vectors, state, spread = generation.vectors, generation.state, generation.grammar.spread  # type: ignore[attr-defined]
    options: dict[str, Any] = {"popsize": len(vectors), "verbose": -9, "seed": np.nan, "CMA_mirrors": 0}
    options |= {"AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA, "conditioncov_alleviate": False}
    options["randn"] = lambda *shape: generation.rng.standard_normal(shape)
    with threadpool_limits(1):  # Threads would change the rounding.
        # The first generation may be copies of one founder, which give it a centre but no ranking.
        strategy = cma.CMAEvolutionStrategy(vectors.mean(axis=0), spread, options)
        strategy.ask()  # It must be asked before it can be told.
        strategy.adapt_sigma.initialize(strategy)
        for part, saved in state.items():
            setattr(*_owner(strategy, part), saved.copy() if saved.ndim else saved.item())
        strategy.mean_old = strategy.mean
        strategy.sm.update_now(-1)
        if np.ptp(vectors, axis=0).any():
            losses = np.nan_to_num(-generation.scores, nan=np.nanmax(-generation.scores))
            strategy.tell(list(vectors), losses.tolist(), check_points=False)
            strategy.sm.update_now(-1)
        state.update({part: np.array(getattr(*_owner(strategy, part))) for part in _PARTS})
        return generation.from_vectors(strategy.ask())


@selection(describes=True, needs="ribs")
def map_elites(generation: Generation, cells: Annotated[int, Field(ge=1, le=1000)] = 16) -> list[Child]:
    """Keep the best spider in each cell of a grid, with `cells` to each descriptor, and breed from those."""
    from ribs.archives import GridArchive
    from ribs.emitters import IsoLineEmitter

    if cells ** len(generation.ranges) > 10**6:
        raise ValueError(f"{cells} cells to each of {len(generation.ranges)} descriptors is past a million in all")
    rows = zip(generation.individuals, generation.scores.tolist(), generation.descriptors.tolist(), strict=True)
    known = generation.archive + [Elite(one, score, tuple(values)) for one, score, values in rows if score == score]
    grammar, count, seeds = generation.grammar, len(generation.individuals), generation.rng.integers(2**62, size=2)
    # The archive knows a genotype that is not a vector by its place alone.
    vectors: Any = [
        grammar.vector(one.individual.genotype) if isinstance(grammar, VectorGrammar) else [0] for one in known
    ]
    archive = GridArchive(
        solution_dim=len(vectors[0]),
        dims=[cells] * len(generation.ranges),
        ranges=generation.ranges,
        seed=seeds[0],
        extra_fields={"place": ((), np.int64)},
    )
    archive.add(vectors, [one.score for one in known], [one.descriptors for one in known], place=range(len(known)))
    generation.archive = [known[place] for place in archive.data("place")]
    if isinstance(grammar, VectorGrammar):
        emitter = IsoLineEmitter(
            archive, iso_sigma=0.1 * grammar.spread, x0=vectors[0], batch_size=count, seed=seeds[1]
        )
        return generation.from_vectors(emitter.ask())
    return [generation.mutant(known[place].individual.genotype) for place in archive.sample_elites(count)["place"]]
