"""Scoring a population as jobs: in this process, in worker processes or on a cluster. The scores are the same."""

import functools
import math
import threading
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from neurogeny.runs.protocol import Resources
from neurogeny.runs.workers import WorkerPool
from spider.engines import PADDING, padded
from spider.scenario import SpiderScenario
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Individual, Outcome
from spider.trials.trial import TrialInterruptedError

_SPIDER_STEPS_IN_A_JOB = 850_000


def job_slices(evaluator: Evaluator, count: int, workers: int = 1) -> list[slice]:
    """Which of `count` spiders go in each job. Spiders that share an arena go in the same one."""
    scenario = evaluator.scenario
    if scenario.arena.together:
        size = scenario.evolution.deme_size
    elif evaluator.task.engine == "pybullet":
        size = 2
    else:
        most = max(PADDING, _SPIDER_STEPS_IN_A_JOB // scenario.arena.steps)
        jobs = workers * math.ceil(count / workers / most)
        size = padded(math.ceil(count / jobs))
    return [slice(first, first + size) for first in range(0, count, size)]


@functools.lru_cache(maxsize=8)
def _cached_evaluator(scenario: str, thread: int) -> Evaluator:
    return Evaluator(SpiderScenario.model_validate_json(scenario))


def _run_job(scenario: str, individuals: Sequence[Individual], describes: bool) -> Outcome:
    """What a worker calls, with the scenario as JSON."""
    return _cached_evaluator(scenario, threading.get_ident()).mean_outcome(individuals, describes=describes)


class ParallelEvaluator:
    """Its workers start when they are first needed, and again after `close`."""

    def __init__(self, evaluator: Evaluator, resources: Resources, describes: bool) -> None:
        self._evaluator, self._resources, self._describes = evaluator, resources, describes
        self._pool: WorkerPool | None = None

    def outcome(self, individuals: Sequence[Individual], interrupted: Callable[[], bool]) -> Outcome:
        if self._pool is None and (self._resources.scheduler or self._resources.workers > 1):
            self._pool = WorkerPool(self._resources)
        workers = self._pool.size if self._pool else 1
        jobs = [individuals[job] for job in job_slices(self._evaluator, len(individuals), workers)]
        if self._pool is None or (len(jobs) == 1 and not self._resources.scheduler):
            outcomes = [self._evaluator.mean_outcome(job, interrupted, self._describes) for job in jobs]
        else:
            outcomes = self._run_in_pool(self._pool, jobs, interrupted)
        return Outcome.of(np.hstack([outcome.table for outcome in outcomes]))

    def _run_in_pool(
        self, pool: WorkerPool, jobs: list[Sequence[Individual]], interrupted: Callable[[], bool]
    ) -> list[Outcome]:
        scenario, outcomes = self._evaluator.scenario.model_dump_json(), {}
        for finished in pool.run(_run_job, deque((scenario, job, self._describes) for job in jobs)):
            if interrupted():
                break
            for (_, job, _), outcome, error in finished:
                if error:
                    raise error
                outcomes[id(job)] = outcome
        if len(outcomes) < len(jobs):
            raise TrialInterruptedError
        return [outcomes[id(job)] for job in jobs]

    def close(self) -> None:
        if self._pool:
            self._pool.close()
            self._pool = None
