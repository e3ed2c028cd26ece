"""Spiders as the shared run machinery sees them. Importing this compiles nothing and loads no engine."""

from typing import TYPE_CHECKING, Any

from neurogeny.errors import InputError
from neurogeny.machine import require_memory
from neurogeny.plugins import ConfiguredPlugin
from neurogeny.runs.protocol import Arrays, PluginFacts, Resources
from spider.engines import INSTALL_PYBULLET, has_pybullet
from spider.grammars import Grammar
from spider.grammars.files import read_genotype
from spider.grammars.loading import GRAMMARS, grammar_for, grammar_plugin
from spider.scenario import DYNAMICS_VERSION, SpiderScenario
from spider.selections.loading import SELECTIONS, LoadedSelection
from spider.tasks.loading import TASKS, LoadedTask
from spider.tasks.trajectories import FRAME_ROWS

if TYPE_CHECKING:
    from spider.evolution.generations import Evolution

GROUPS = TASKS, GRAMMARS, SELECTIONS
_OWN = "grammar l-brain", "grammar geb", "selection proportional"
"""Runs of format 1 have these without naming them as plugins."""


def _memory_needed(scenario: SpiderScenario, grammar: Grammar) -> int:
    """Bytes for two generations of genotypes, a checkpoint's copies, and the paths of a deme that shares an arena."""
    brain, evolution = scenario.brain, scenario.evolution
    sizes = {"geb": brain.genotype_bits, "l-brain": brain.rules * (8 * brain.tokens + 60)}
    genotype = sizes.get(brain.grammar, 8 * getattr(grammar, "size", 1))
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
    progress: tuple[str, ...] = ("mean_score", "champion_score", "pybullet_score", "mean_distance")

    def check(self, scenario: SpiderScenario, founding: bool) -> None:
        task = LoadedTask(scenario)
        if task.engine == "pybullet" and not has_pybullet():
            raise InputError(f"arena.engine: this scenario needs PyBullet: {INSTALL_PYBULLET}")
        LoadedSelection(scenario, task, grammar := grammar_for(scenario, task.senses))
        for group in GRAMMARS, SELECTIONS:
            for name in getattr(scenario, f"{group.noun}s"):
                ConfiguredPlugin(group, name, scenario, f"{group.noun}s.{name}")
        require_memory(
            _memory_needed(scenario, grammar), f"evolution: a population of {scenario.evolution.population:,}"
        )
        if founding and (path := scenario.evolution.founders_file):
            try:
                read_genotype(grammar, path)
            except InputError as error:
                raise InputError(f"evolution.founders_file: {error}") from None

    def plugins(self, scenario: SpiderScenario) -> dict[str, PluginFacts]:
        others = (
            grammar_plugin(scenario),
            ConfiguredPlugin(SELECTIONS, scenario.selection, scenario, "evolution.selection"),
        )
        facts = {one.title: one.facts() for one in others if one.title not in _OWN}
        return {scenario.task.name: LoadedTask(scenario).facts(), **facts}

    def notes(self, scenario: SpiderScenario) -> dict[str, Any]:
        task = LoadedTask(scenario)
        return {"senses": task.senses, "engine": task.engine, "has_pybullet": has_pybullet()}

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
