"""Champions, selections, controllers, `evaluate` and the Gymnasium environments."""

import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import spider
from commands import call, install_plugins, python, status
from neurogeny.errors import InputError, NeurogenyError
from neurogeny.runs.protocol import Resources
from neurogeny.runs.scenarios import scenario_from
from spider.engines import has_pybullet
from spider.simulator import SIMULATOR
from spider.tasks import go_far
from spider.tasks.loading import TASKS
from spider.trials.individuals import Outcome

ENGINES = ["batched", pytest.param("pybullet", marks=pytest.mark.skipif(not has_pybullet(), reason="no PyBullet"))]
SMALL = {"seed": 1, "steps": 200, "demes": 2, "deme_size": 48, "rescore_every": 0}
GENES = np.random.default_rng(0).normal(0, 0.5, (40, 55))


def started(**changes):
    return SIMULATOR.start(scenario_from(SIMULATOR, "quick", SMALL | changes), Resources())


def waving(senses, step):
    return np.sin(step / 5 + np.arange(18) ** 2) * (0.6 + 0.2 * senses[3])


def test_a_champions_score_is_what_fresh_trials_give_and_the_best_score_is_not(tmp_path):
    run = spider.evolve("go-north", tmp_path, **SMALL | {"generations": 12, "champion_every": 4, "steps": 400})
    series, ratios, covered = run.series.dropna(subset="champion_score").set_index("generation"), [], 0
    assert series.index.tolist() == [0, 4, 8, 12]
    for generation in range(1, 13):
        champion, _, low, high = run.at(generation).retried_champion
        fresh = spider.evaluate([champion.genotype], run.scenario, trials=100, seed=5).scores[0]
        covered += low < fresh < high
        ratios.append(run.series["best_score"][generation] / fresh)
    assert covered >= 10
    assert min(ratios[3::4]) > 1.5
    assert run.status()["champion_score"] == series["champion_score"][12] == run.retried_champion.score
    assert run.best().clock == series["champion_score"].idxmax()
    assert run.at(7).retried_champion == run.simulation_at(7).champion


@pytest.mark.parametrize("offset", [-1e5, 1e7])
def test_a_task_evolves_by_default_wherever_its_scores_lie(monkeypatch, offset):
    load, task = type(TASKS).load, spider.task()(lambda path: go_far.function(path) + offset)
    monkeypatch.setattr(type(TASKS), "load", lambda group, name: task if name == "shoved" else load(group, name))
    evolution = started(**{"task.name": "shoved"})
    first = evolution.summary()["mean_distance"]
    for generation in range(8):
        evolution.advance(generation + 1)
    assert evolution.summary()["mean_distance"] > 5 * first


def test_a_blind_walkers_heading_is_not_taken_for_noise(tmp_path):
    walker = spider.evolve("quick", tmp_path / "far", generations=4, grammar="sine", **SMALL)
    call("spider", "export", walker.folder, "champion", "--out", tmp_path / "walker.txt")
    run = spider.evolve(
        "go-north", tmp_path / "north", generations=0, grammar="sine", founders_file=tmp_path / "walker.txt", **SMALL
    )
    _, score, low, high = run.retried_champion
    assert 0.8 * score < low < high < 1.2 * score
    assert run.lesions()["low"].max() > 0.2 * score


@pytest.mark.parametrize(
    ("child", "words"),
    [
        (lambda one: spider.Child(one.genotype * 200), "up to 1,000 whole rules"),
        (lambda one: spider.Child(one), "tuple of bytes"),
        (lambda one: spider.Child(one.genotype, 10**6), "parent or seed is 1000000"),
    ],
)
def test_a_selection_that_gives_nonsense_is_refused_by_name(child, words):
    evolution = started(steps=1)
    evolution.selection.plugin = spider.selection()(lambda generation: list(map(child, generation.individuals)))
    with pytest.raises(NeurogenyError, match=f"selection proportional .*{words}"):
        evolution.advance(1)


def test_a_random_controller_is_tried_only_once():
    def score():
        rng = np.random.default_rng(0)
        return spider.evaluate([lambda *_: rng.uniform(-1, 1, 18)], task=task, steps=30).scores[0]

    task = spider.task()(lambda path: path.torques.sum(axis=(0, 1)))
    assert score() == score()


def test_elites_pass_on_with_their_brains():
    evolution = started(elites=2, mutation_rate=1, migration=0)
    best = {
        evolution.individuals[deme + place][:2]
        for deme in (0, 48)
        for place in np.argsort(-evolution.outcome.scores[deme : deme + 48])[:2]
    }
    before = {one[:2] for one in evolution.individuals}
    evolution.advance(1)
    assert before & {one[:2] for one in evolution.individuals} == best


def test_several_trials_make_scores_steadier():
    def spread(trials):
        evolution = started(**{"task.name": "go-north", "grammar": "sine", "trials": trials})
        copies = [evolution.individuals[0]._replace(heading=heading) for heading in np.linspace(0, 6, 16)]
        return evolution.evaluator.mean_outcome(copies).scores.std()

    assert spread(8) < 0.2 * spread(1)


def test_cma_es_moves_as_one_unbroken_strategy_of_the_library_does():
    import cma

    evolution, scales = started(grammar="sine", selection="cma-es", steps=1), np.logspace(0, 1, 55)
    strategy = None
    for _ in range(25):
        vectors = np.array([evolution.evaluator.grammar.vector(one.genotype) for one in evolution.individuals])
        losses = np.square((vectors - 1) * scales).sum(axis=1)
        options = {"popsize": 96, "verbose": -9, "CMA_mirrors": 0}
        strategy = strategy or cma.CMAEvolutionStrategy(vectors.mean(axis=0), 0.5, options)
        strategy.ask(), strategy.sm.update_now(-1), strategy.tell(list(vectors), losses.tolist(), check_points=False)
        evolution.outcome = Outcome.of(np.array([-losses] * 3))
        evolution.skip(losses)
    state = evolution.memory.state
    assert (state["mean"], state["sigma"]) == (pytest.approx(strategy.mean), pytest.approx(strategy.sigma))
    assert state["sm.C"] == pytest.approx(strategy.sm.C)
    assert np.abs(state["mean"] - 1).mean() < 0.4


def test_map_elites_keeps_the_best_of_each_cell_and_a_fork_can_turn_to_it(tmp_path):
    spider.evolve("quick", tmp_path / "run", generations=1, grammar="sine", **SMALL)
    changes = "--set", "evolution.selection=map-elites", "--set", "selections.map-elites.cells=8"
    call("spider", "fork", tmp_path / "run", *changes, "--generations", 6, "--workers", 1, "--out", tmp_path / "fork")
    run = spider.open_run(tmp_path / "fork")
    archive = run.archive()
    again = spider.evaluate(archive["individual"], run.scenario)
    assert again.scores.tolist() == archive["score"].tolist()
    assert again.descriptors.equals(archive[["duty", "height"]])
    assert not (again.descriptors * [8, 8 / 1.5] // 1).duplicated().any()
    assert archive["score"][0] == run.series["best_score"][1:].max()
    assert run.retried_champion.score == pytest.approx(archive["score"][0], rel=0.1)
    assert len(archive) >= len(run.at(2).archive()) > 3
    with pytest.raises(InputError, match="no parent"):
        run.descent()


def test_a_line_of_descent_is_one_of_mutations_that_ends_in_the_champion(tmp_path):
    spider.evolve("quick", tmp_path / "run", generations=3, **SMALL)
    call(
        "spider", "fork", tmp_path / "run", "--seed", 9, "--generations", 6, "--workers", 1, "--out", tmp_path / "fork"
    )
    line = (run := spider.open_run(tmp_path / "fork")).descent()
    evolutions = [run.simulation_at(generation) for generation in range(7)]
    genotypes = [one.individuals[place].genotype for one, place in zip(evolutions, line["place"], strict=True)]
    assert line["score"].tolist() == [
        one.outcome.scores[place] for one, place in zip(evolutions, line["place"], strict=True)
    ]
    changed = [sum(a != b for a, b in zip(*pair, strict=True)) for pair in itertools.pairwise(genotypes)]
    assert (genotypes[-1], max(changed) < 8) == (run.champion.genotype, True)
    assert [len(text.splitlines()) for text in line["changes"]] == [30, *changed]


PLUGINS = """
import numpy as np
import spider

@spider.grammar
def beat(robot, period: float = 30.0):
    def control(genes):
        return lambda senses, step: np.sin(2 * np.pi * step / period + 3 * genes)
    return spider.VectorGrammar(robot, len(robot.body.joints), control)

@spider.grammar
def stumpy(robot):
    def short(genes):
        return lambda senses, step: genes
    return spider.VectorGrammar(robot, 4, short)

@spider.selection(vectors=True)
def climb(generation, step: float = 0.2):
    best, state = generation.scores.argmax(), generation.state
    if generation.scores[best] > state.get("score", -np.inf):
        state.update(score=generation.scores[best], genes=generation.vectors[best])
    return generation.from_vectors(state["genes"] + generation.rng.normal(0, step, generation.vectors.shape))
"""


def test_a_grammar_and_a_selection_from_plugins_evolve_resume_and_report(tmp_path):
    env = install_plugins(tmp_path / "site", PLUGINS, grammars=["beat", "stumpy"], selections=["climb"])
    settings = "brain.grammar=beat grammars.beat.period=40 evolution.selection=climb evolution.demes=1 arena.steps=200"
    options = ["quick", "--seed", 1, "--workers", 1, *(word for one in settings.split() for word in ("--set", one))]
    for name, generations in ("parts", 3), ("whole", 6):
        call("spider", "run", *options, "--generations", generations, "--out", tmp_path / name, env=env)
    call("spider", "resume", tmp_path / "parts", "--generations", 6, "--workers", 1, env=env)
    assert status("spider", tmp_path / "parts")["digest"] == status("spider", tmp_path / "whole")["digest"]
    scores = spider.open_run(tmp_path / "whole").series["mean_score"]
    assert scores[6] > 1.5 * scores[0]
    call("spider", "report", tmp_path / "whole", env=env)
    assert "is kept" in call("spider", "report", tmp_path / "whole", code=2).stderr
    (tmp_path / "whole/report.html").unlink()
    call("spider", "report", tmp_path / "whole")
    refusal = call("spider", "run", "--set", "brain.grammar=stumpy", "--out", tmp_path / "no", env=env, code=2).stderr
    assert ("grammar stumpy" in refusal, "(4, 5), not (18, 5)" in refusal, (tmp_path / "no").exists()) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"selection": "cma-es"}, "needs genotypes that are vectors"),
        ({"selection": "turnament"}, "Did you mean tournament"),
        ({"selections.tournament.sise": 2}, "selections.tournament.sise"),
        ({"grammars.sin.rate": 2}, "Did you mean sine"),
        ({"elites": 48}, "evolution.elites"),
    ],
)
def test_wrong_methods_are_refused(changes, words):
    with pytest.raises(InputError, match=words):
        started(**changes)


@pytest.mark.parametrize("engine", ENGINES)
def test_evaluate_depends_on_neither_workers_nor_company(engine):
    def scores(genes, workers):
        return spider.evaluate(genes, grammar="sine", steps=60, trials=2, engine=engine, workers=workers).trial_scores

    genes = GENES[: 40 if engine == "batched" else 4]
    assert scores(genes, 1).tolist() == scores(genes[::-1], 2)[::-1].tolist()
    assert scores(genes[:1], 1).tolist() == scores(genes, 1)[:1].tolist()


def test_evaluate_takes_files_individuals_functions_and_batches(spider_run, tmp_path):
    run = spider.open_run(spider_run)
    call("spider", "export", spider_run, "champion", "--best", "--out", tmp_path / "best.txt")
    scores = spider.evaluate([run.best_trial, tmp_path / "best.txt", run.best().champion], run.scenario).scores
    assert (scores[0], scores[1]) == (run.status()["best_score"], pytest.approx(scores[2], rel=0.2))
    alone = spider.evaluate([lambda senses, step: np.sin(step / 5 + GENES[0, :18].astype("f4"))], steps=100, traces="x")
    batch = spider.evaluate(GENES[:, :18], controller=lambda genes: lambda _, step: np.sin(step / 5 + genes), steps=100)
    assert (alone.scores[0], alone.traces["x"].shape) == (batch.scores[0], (100, 1))
    for spiders, words in (
        ([lambda senses, step: senses], r"<lambda> gave commands of shape \(9,\), not \(18,\)"),
        (GENES, 'give grammar="sine"'),
        ([(b"abcd",)], "whole rules"),
        ([], "one or more"),
    ):
        with pytest.raises(InputError, match=words):
            spider.evaluate(spiders, steps=2)


@pytest.mark.parametrize("task", ["go-far", "go-to-beacon", "broken-leg"])
def test_gymnasiums_checks_pass(task, recwarn):
    check_env(gymnasium.make("spider:Spider-v0", task=task, legs=4).unwrapped)
    assert not [str(one.message) for one in recwarn if "gymnasium" in one.filename]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("task", ["efficient", spider.task()(lambda path: path.angles[:, 0].max(axis=0))])
def test_an_episodes_rewards_add_up_to_the_tasks_score(engine, task):
    env = gymnasium.make_vec("spider:Spider-v0", num_envs=3, task=task, steps=50, engine=engine)
    (observations, _), total = env.reset(seed=1), 0
    individuals = [spider.trials.individuals.Individual((b"0",), 0, np.arctan2(one[4], one[3])) for one in observations]
    for step in range(50):
        observations, rewards, terminated, truncated, _ = env.step([waving(one, step) for one in observations])
        assert (observations in env.observation_space, terminated.any(), truncated.all()) == (True, False, step == 49)
        total += rewards
    evaluator = env.unwrapped._evaluator
    evaluator.grammar._functions = [waving]
    assert total == pytest.approx(evaluator.outcome(individuals).scores, rel=0.02)
    observations, rewards, *_ = env.step(env.action_space.sample())
    assert (rewards.tolist(), observations[:, env.unwrapped.observation_names.index("R0j0a0 angle")].any()) == (
        [0] * 3,
        False,
    )
    with pytest.raises(InputError, match=r"\(3, 18\)"):
        env.step(np.zeros(18))


def test_a_false_claim_to_be_additive_is_refused():
    with pytest.raises(InputError, match="do not add up"):
        gymnasium.make_vec("spider:Spider-v0", task=spider.task(lambda path: path.y.max(axis=0), additive=True))


@pytest.mark.parametrize("imports", ["import gymnasium", "import spider, gymnasium"])
def test_the_environment_is_found_whichever_is_imported_first(imports):
    python(f"{imports}; gymnasium.make_vec('spider:Spider-v0', num_envs=2).reset()")
