"""What evolution does about spiders that explode in the physics.

They get no score, and the user is warned. But dynamics version 1 scored any explosion that stayed finite, and stopped
at the first that did not. Its runs must repeat, so they score explosions until that point, and are strict after it.
"""

import contextlib
import logging
from collections.abc import Callable, Sequence

import numpy as np

from neurogeny.errors import NeurogenyError
from spider.scenario import SpiderScenario
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Individual, Outcome
from spider.trials.parallel import job_slices

_EXPLODED = (
    "Some spiders exploded in the physics. They get no score and no children, and the series counts them as "
    "`exploded`. A higher arena.rate helps."
)
_ALL_EXPLODED = "Every spider of a generation exploded, so the next one starts again from random genotypes."
_SCORED_ANYWAY = (
    "Some spiders exploded in the physics, and dynamics version 1 records that as their score. "
    "Do not trust these figures: start a new run, with dynamics_version = 2."
)


class ExplosionPolicy:
    def __init__(self, scenario: SpiderScenario, strict: bool = False) -> None:
        """`strict` is for restoring a version 1 run that has already stopped scoring explosions."""
        scores_explosions = scenario.dynamics_version == 1 and not strict
        self._unlimited = Evaluator(scenario, limits_speed=False) if scores_explosions else None
        self._warned = set[str]()

    @property
    def strict(self) -> bool:
        """Whether exploded spiders get no score."""
        return self._unlimited is None

    def generation_outcome(
        self, outcome: Outcome, individuals: Sequence[Individual], interrupted: Callable[[], bool]
    ) -> Outcome:
        """The outcome to record and breed from, given that of the generation's trials."""
        if not outcome.exploded.any():
            return outcome
        if scored := self._as_version_1(outcome, individuals, interrupted):
            return scored
        self._unlimited = None
        self._warn_once(_EXPLODED)
        if outcome.exploded.all():
            self._warn_once(_ALL_EXPLODED)
        return outcome

    def _as_version_1(
        self, outcome: Outcome, individuals: Sequence[Individual], interrupted: Callable[[], bool]
    ) -> Outcome | None:
        """Repeat each job that had an explosion, with no speed limit. None if strict, or if a score is still nan."""
        if self._unlimited is None:
            return None
        table = outcome.table
        for job in job_slices(self._unlimited, len(individuals)):
            if outcome.exploded[job].any():
                # An explosion may overflow in the task, whose answer is then refused.
                with contextlib.suppress(NeurogenyError), np.errstate(all="ignore"):
                    table[:3, job] = self._unlimited.outcome(individuals[job], None, interrupted)[:3]
        if (scored := Outcome.of(table)).exploded.any():
            return None
        self._warn_once(_SCORED_ANYWAY)
        return scored

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            logging.getLogger("neurogeny").warning(warning)
