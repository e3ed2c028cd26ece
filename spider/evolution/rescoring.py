"""Scoring champions again in PyBullet, which shows whether their gaits exploit the batched engine."""

import functools
import logging
import math

from spider.engines import INSTALL_PYBULLET, has_pybullet
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Champion
from spider.trials.streams import random_stream

_SPIDERS_BETWEEN_RESCORES, _MOST_STEPS_TO_CLOSE = 160_000, 5000
_EXPLODED = "A champion exploded when it was scored again in PyBullet, so it has no pybullet_score."


@functools.cache
def _warn_pybullet_is_missing() -> None:
    logging.getLogger("neurogeny").warning(
        "Champions are not scored again in PyBullet, which is missing: %s", INSTALL_PYBULLET
    )


def _period(evaluator: Evaluator) -> int:
    scenario = evaluator.scenario
    if evaluator.task.engine == "pybullet":
        return 0
    if (period := scenario.record.rescore_every) is None:
        period = max(20, _SPIDERS_BETWEEN_RESCORES // scenario.evolution.population)
    if period and not has_pybullet():
        _warn_pybullet_is_missing()
        return 0
    return period


class Rescorer:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._has_warned = evaluator, False
        self._latest = dict[int, float | None]()
        self.period = _period(evaluator)
        """Generations between rescores, or 0 for never."""
        self.closes = bool(self.period) and evaluator.scenario.arena.steps <= _MOST_STEPS_TO_CLOSE
        """Whether a run waits for one at its end."""

    def is_due(self, generation: int) -> bool:
        is_asked_for = generation or self._evaluator.scenario.record.rescore_every  # A default run starts at once.
        return bool(self.period and is_asked_for) and generation % self.period == 0

    def score(self, generation: int, champion: Champion | None) -> float | None:
        """None if there is no champion, or it explodes. Asking again for the same generation runs no new trial."""
        if generation not in self._latest:
            self._latest = {generation: self._try(generation, champion) if champion else None}
        return self._latest[generation]

    def known_score(self, generation: int) -> float | None:
        """The score, if `score` has just found it."""
        return self._latest.get(generation)

    def _try(self, generation: int, champion: Champion) -> float | None:
        """Its score, plus the change that PyBullet makes to a few fresh trials. One brain alone can mislead."""
        scenario = self._evaluator.scenario
        rng = random_stream(scenario.seed or 0, "rescore", generation)
        trials = champion.individual.afresh(16 if scenario.arena.steps <= 1000 else 8, rng)
        ours, theirs = (self._evaluator.outcome(trials, engine).scores.mean() for engine in ("batched", "pybullet"))
        if math.isnan(score := float(champion.score + theirs - ours)) and not self._has_warned:
            self._has_warned = True
            logging.getLogger("neurogeny").warning(_EXPLODED)
        return None if math.isnan(score) else score
