"""Scoring a batch of genotypes or controllers, outside any run."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import joblib
import numpy as np

from neurogeny.errors import InputError, suggestion
from neurogeny.machine import require_memory
from neurogeny.runs.progress import each_with_progress
from neurogeny.runs.scenarios import scenario_from
from neurogeny.values import as_path, counted, whole
from spider.grammars import Grammar, Robot, check_genotypes
from spider.grammars.controllers import FunctionGrammar, name_of
from spider.grammars.files import read_genotype
from spider.grammars.loading import grammar_for
from spider.grammars.vectors import VectorGrammar
from spider.scenario import SpiderScenario, TaskSettings
from spider.simulator import SIMULATOR
from spider.tasks import Task
from spider.tasks.loading import LoadedTask
from spider.tasks.trajectories import READINGS, Trajectory
from spider.trials.evaluator import Evaluator
from spider.trials.individuals import Individual, Outcome
from spider.trials.parallel import job_slices
from spider.trials.streams import random_stream

if TYPE_CHECKING:
    import pandas as pd

TRACES = (*Trajectory._fields[:-1], *READINGS)


class Evaluation(NamedTuple):
    """All is nan for a spider that exploded."""

    scores: np.ndarray
    """Each spider's mean over its trials."""
    trial_scores: np.ndarray
    """A row for each spider and a column for each trial."""
    descriptors: "pd.DataFrame"
    """A row for each spider: the task's, or else `duty` and `height`, as means over its trials."""
    traces: dict[str, np.ndarray]
    """Of the first trial, as a `Trajectory` has them."""

    def _repr_html_(self) -> str:
        from neurogeny.reports.notebooks import as_html

        (spiders, trials), exploded = self.trial_scores.shape, np.isnan(self.scores).sum()
        words = "The best are first." + f" {exploded:,} exploded." * bool(exploded)
        words += f" It has traces of {', '.join(self.traces)}." * bool(self.traces)
        table = self.descriptors.copy().rename_axis("spider")
        table.insert(0, "score", self.scores, allow_duplicates=True)
        best_first = table.iloc[np.argsort(-self.scores, kind="stable")]
        return as_html(
            f"Evaluation of {counted(spiders, 'spider')}, in {counted(trials, 'trial')} each", [words, best_first]
        )


def scenario_alone(
    scenario: str | Path | SpiderScenario, task: str | Task | None, settings: Mapping[str, Any]
) -> tuple[SpiderScenario, Task | None]:
    """One in which no two spiders meet, and the task if that was given as a plugin."""
    if isinstance(task, Task):
        own = {key.removeprefix("task."): value for key, value in settings.items() if key.startswith("task.")}
        chosen, _ = scenario_alone(scenario, None, {k: v for k, v in settings.items() if not k.startswith("task.")})
        return chosen.model_copy(
            update={"task": TaskSettings(name=name_of(task.function), **own), "defaults": {}}
        ), task
    if not isinstance(task, str | None):
        raise InputError(f"task is a name or a function with @spider.task(), not a {type(task).__name__}")
    named = {"task.name": task} if task else {}
    return scenario_from(SIMULATOR, scenario, {**settings, **named, "arena.together": False}), None


def _individuals(one: Any, grammar: Grammar, draws: list[Individual]) -> list[Individual]:
    """One for each trial. A spider that comes with a development seed keeps it."""
    seed = None
    if isinstance(one, Individual):
        genotype, seed, draws = one.genotype, one.seed, [one, *draws[1:]]
    elif isinstance(one, str | Path):
        genotype, seed = read_genotype(grammar, as_path(one))
    elif isinstance(one, tuple) and one and all(isinstance(part, bytes) for part in one):
        genotype = one
    elif isinstance(grammar, VectorGrammar):
        genotype = grammar.genotype(one)
    else:
        raise InputError(
            f"a spider is a genotype, a file or a function, not a {type(one).__name__}. For vectors, "
            'give grammar="sine", grammar="direct" or a controller'
        )
    return [Individual(genotype, draw.seed if seed is None else seed, draw.heading, draw.chance) for draw in draws]


def _job(
    make_evaluator: Callable[[], Evaluator], trials: Sequence[Sequence[Individual]], traces: Sequence[str]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    evaluator, tables, kept = make_evaluator(), list[np.ndarray](), dict[str, np.ndarray]()
    for individuals in trials:
        wanted = traces if not tables else ()
        # A user's controller may not repeat itself, so a task that might need a reading gets all, the first time.
        path = evaluator.paths(individuals, reads={*evaluator.task.reads(True, READINGS), *wanted} & set(READINGS))
        kept |= {name: getattr(path, name).copy() for name in wanted}
        tables.append(evaluator.scored(path, describes=True).table)
    return np.array(tables), kept


def _evaluator(scenario: SpiderScenario, task: Task | None, make_grammar: Callable[[], Grammar]) -> Evaluator:
    return Evaluator(scenario, task=task, grammar=make_grammar())


def evaluate(
    spiders: Any,
    scenario: str | Path | SpiderScenario = "go-far",
    *,
    controller: Callable[[np.ndarray], Any] | None = None,
    task: str | Task | None = None,
    traces: str | Sequence[str] = (),
    workers: int | None = None,
    **settings: Any,
) -> Evaluation:
    """Try each spider alone, on all cores unless `workers` says otherwise. Keywords change settings.

    `spiders` is a list of genotypes, `Individual`s or genotype files; or of functions from one spider's senses and the
    step to its commands; or an array with a row of genes for each, for `grammar="sine"` or a `controller` such as a
    `VectorGrammar` takes. All get the same `trials` headings and random numbers, which `seed` decides.
    """
    import pandas as pd

    chosen, plugin = scenario_alone(scenario, task, settings)
    if isinstance(spiders, str | Path | Individual) or not hasattr(spiders, "__len__") or not len(spiders):
        raise InputError("spiders is a list of one or more genotypes, files, functions or rows of genes")
    if hasattr(spiders, "ndim"):
        spiders = np.asarray(spiders)
        if spiders.dtype != object and spiders.ndim != 2:
            raise InputError(f"genes have a row for each spider, and not the shape {spiders.shape}")
    loaded, traces = LoadedTask(chosen, plugin), [traces] if isinstance(traces, str) else list(traces or ())
    for name in set(traces) - set(TRACES):
        raise InputError(f"there is no trace {name}.{suggestion(str(name), TRACES)}")
    robot, spiders = Robot(loaded.senses, chosen.body.shape, chosen.brain), list(spiders)
    rows = sum(len(robot.body.joints) if name in READINGS else 1 for name in traces)
    require_memory(8 * rows * chosen.arena.steps * len(spiders), f"traces of {len(spiders):,} spiders")

    make_grammar: Callable[[], Any] = functools.partial(grammar_for, chosen, loaded.senses)
    if controller:
        make_grammar = functools.partial(VectorGrammar, robot, np.size(spiders[0]), controller)
    elif all(map(callable, spiders)):
        make_grammar = functools.partial(FunctionGrammar, robot, spiders)
        spiders = [FunctionGrammar.genotype(place) for place in range(len(spiders))]
    make_evaluator = functools.partial(_evaluator, chosen, plugin, make_grammar)
    evaluator, rng = make_evaluator(), random_stream(chosen.seed or 0, "evaluate", 0)
    draws = Individual((), 0, 0.0).afresh(chosen.evolution.trials, rng)
    trials = list(zip(*(_individuals(one, evaluator.grammar, draws) for one in spiders), strict=True))
    check_genotypes(evaluator.grammar, [one.genotype for one in trials[0]])

    workers = joblib.cpu_count() if workers is None else whole(workers, "workers", 1)
    # Compiled code lets other threads run, and PyBullet and plain functions do not.
    is_compiled = loaded.engine == "batched" and not isinstance(evaluator.grammar, FunctionGrammar)
    jobs = job_slices(evaluator, len(spiders), workers)
    pool = joblib.Parallel(
        min(workers, len(jobs)), prefer="threads" if is_compiled else "processes", return_as="generator"
    )
    finished = pool(joblib.delayed(_job)(make_evaluator, [one[job] for one in trials], traces) for job in jobs)
    with contextlib.closing(finished):
        results = each_with_progress(lambda _: next(finished), jobs, "Trying batches of spiders")
    tables = np.concatenate([table for table, _ in results], axis=-1)
    mean, names = Outcome.of(tables.mean(axis=0)), [name for name, *_ in loaded.descriptors]
    kept = {name: np.concatenate([job[name] for _, job in results], axis=-1) for name in traces}
    return Evaluation(mean.scores, tables[:, 0].T, pd.DataFrame(mean.descriptors.T, columns=names), kept)
