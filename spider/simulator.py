"""Spiders as the shared run machinery sees them. Importing this compiles nothing and loads no engine."""

from typing import TYPE_CHECKING, Any

from neurogeny.errors import InputError
from neurogeny.runs.protocol import Arrays, Resources
from spider.assignment import INSTALL_PYBULLET, TASKS, Assignment, has_pybullet
from spider.genotype_files import read_genotype
from spider.grammars import grammar_for
from spider.scenario import SpiderScenario

if TYPE_CHECKING:
    from spider.evolution import Evolution


class SpiderSimulator:
    name = "spider"
    unit = "generation"
    dynamics_version = 2
    scenario_type = SpiderScenario
    default_scenario = "quick"
    progress: tuple[str, ...] = ("mean_score", "best_score", "pybullet_score", "mean_distance")

    def check(self, scenario: SpiderScenario) -> None:
        assignment = Assignment(scenario)
        if assignment.engine == "pybullet" and not has_pybullet():
            raise InputError(f"arena.engine: this scenario needs PyBullet: {INSTALL_PYBULLET}")
        if path := scenario.evolution.founders_file:
            try:
                read_genotype(grammar_for(scenario.brain, assignment.senses), path)
            except InputError as error:
                raise InputError(f"evolution.founders_file: {error}") from None

    def plugins(self, scenario: SpiderScenario) -> dict[str, str]:
        return {scenario.task.name: TASKS.version(scenario.task.name)}

    def notes(self, scenario: SpiderScenario) -> dict[str, Any]:
        assignment = Assignment(scenario)
        return {"senses": assignment.senses, "engine": assignment.engine}

    def start(self, scenario: SpiderScenario, resources: Resources) -> "Evolution":
        from spider.evolution import Evolution

        return Evolution.start(scenario, resources)

    def restore(self, scenario: SpiderScenario, saved: Arrays, resources: Resources) -> "Evolution":
        from spider.evolution import Evolution

        return Evolution.restore(scenario, saved, resources)


SIMULATOR = SpiderSimulator()
