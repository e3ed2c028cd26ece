"""Scoring champions again in PyBullet, which shows whether their gaits exploit the batched engine."""

import functools
import logging

from spider.engines import INSTALL_PYBULLET, has_pybullet
from spider.evolution.explosions import ExplosionPolicy
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Individual

_SPIDERS_BETWEEN_RESCORES = 16_000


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
        period = max(5, _SPIDERS_BETWEEN_RESCORES // scenario.evolution.population)
    if period and not has_pybullet():
        _warn_pybullet_is_missing()
        return 0
    return period


class Rescorer:
    def __init__(self, evaluator: Evaluator, explosions: ExplosionPolicy) -> None:
        self._evaluator, self._explosions = evaluator, explosions
        self._latest = dict[int, float | None]()
        self.period = _period(evaluator)
        """Generations between rescores, or 0 for never."""

    def is_due(self, generation: int) -> bool:
        return bool(self.period) and generation % self.period == 0

    def score(self, generation: int, champion: Individual | None) -> float | None:
        """None if there is no champion, or it explodes. Asking again for the same generation runs no new trial."""
        if generation not in self._latest:
            self._latest = {generation: self._try(champion) if champion else None}
        return self._latest[generation]

    def known_score(self, generation: int) -> float | None:
        """The score, if `score` has just found it."""
        return self._latest.get(generation)

    def _try(self, champion: Individual) -> float | None:
        return self._explosions.pybullet_score(self._evaluator.outcome([champion], "pybullet"), champion)
