"""Spiders as the shared run machinery sees them. Importing this compiles nothing and loads no engine."""

from typing import TYPE_CHECKING, Any

from neurogeny.errors import InputError
from neurogeny.machine import require_memory
from neurogeny.runs.protocol import Arrays, PluginFacts, Resources
from spider.engines import INSTALL_PYBULLET, has_pybullet
from spider.grammars.files import read_genotype
from spider.grammars.loading import grammar_for
from spider.scenario import DYNAMICS_VERSION, SpiderScenario
from spider.tasks import FRAME_ROWS
from spider.tasks.loading import LoadedTask

if TYPE_CHECKING:
    from spider.evolution.generations import Evolution


def _memory_needed(scenario: SpiderScenario) -> int:
    """Bytes for two generations of genotypes, a checkpoint's copies, and the paths of a deme that shares an arena."""
    brain, evolution = scenario.brain, scenario.evolution
    genotype = brain.genotype_bits if brain.grammar == "geb" else brain.rules * (8 * brain.tokens + 60)
    paths = 4 * FRAME_ROWS * scenario.arena.steps * evolution.deme_size * scenario.arena.together
    return 4 * genotype * evolution.population + 2 * paths


class SpiderSimulator:
    name = "spider"
    unit = "generation"
    dynamics_version = DYNAMICS_VERSION
    plugin_noun = "task"
    depends_on_processor = True
    scenario_type = SpiderScenario
    default_scenario = "quick"
    progress: tuple[str, ...] = ("mean_score", "best_score", "pybullet_score", "mean_distance")

    def check(self, scenario: SpiderScenario, founding: bool) -> None:
        task = LoadedTask(scenario)
        if task.engine == "pybullet" and not has_pybullet():
            raise InputError(f"arena.engine: this scenario needs PyBullet: {INSTALL_PYBULLET}")
        require_memory(_memory_needed(scenario), f"evolution: a population of {scenario.evolution.population:,}")
        if founding and (path := scenario.evolution.founders_file):
            try:
                read_genotype(grammar_for(scenario.brain, task.senses), path)
            except InputError as error:
                raise InputError(f"evolution.founders_file: {error}") from None

    def plugins(self, scenario: SpiderScenario) -> dict[str, PluginFacts]:
        return {scenario.task.name: LoadedTask(scenario).facts()}

    def notes(self, scenario: SpiderScenario) -> dict[str, Any]:
        task = LoadedTask(scenario)
        return {"senses": task.senses, "engine": task.engine}

    def scenario_at(self, scenario: SpiderScenario, clock: int) -> SpiderScenario:
        """Its settings never change."""
        return scenario

    def scenario_of_fork(self, scenario: SpiderScenario, parent: SpiderScenario, clock: int) -> SpiderScenario:
        return scenario

    def start(self, scenario: SpiderScenario, resources: Resources) -> "Evolution":
        from spider.evolution.generations import Evolution

        return Evolution.start(scenario, resources)

    def restore(self, scenario: SpiderScenario, saved: Arrays, resources: Resources) -> "Evolution":
        from spider.evolution.generations import Evolution

        return Evolution.restore(scenario, saved, resources)


SIMULATOR = SpiderSimulator()
