"""Checking a scenario, and starting or restoring its world, for the core. Importing this compiles nothing."""

from typing import TYPE_CHECKING, Any

from geb.engine import check_memory
from geb.plugins.choosing import action_facts, action_prefixes, choose_actions
from geb.recording.founders import founder_genotypes
from geb.scenario import DYNAMICS_VERSION, GebScenario
from neurogeny.runs.protocol import Arrays, PluginFacts, Resources

if TYPE_CHECKING:
    from geb.recording.simulation import GebSimulation


class GebSimulator:
    name = "geb"
    unit = "step"
    dynamics_version = DYNAMICS_VERSION
    plugin_noun = "action"
    depends_on_processor = False
    scenario_type = GebScenario
    default_scenario = "paper"
    progress: tuple[str, ...] = ("population", "genotype_bits")

    def check(self, scenario: GebScenario, founding: bool) -> None:
        choose_actions(scenario)
        check_memory(scenario, max(map(len, founder_genotypes(scenario.world))) if founding else 1)

    def plugins(self, scenario: GebScenario) -> dict[str, PluginFacts]:
        return {name: action_facts(name) for name in scenario.world.actions}

    def notes(self, scenario: GebScenario) -> dict[str, Any]:
        return {"prefixes": action_prefixes(scenario)}

    def start(self, scenario: GebScenario, resources: Resources) -> "GebSimulation":
        from geb.recording.simulation import GebSimulation

        return GebSimulation.start(scenario, workers=resources.workers)

    def restore(self, scenario: GebScenario, saved: Arrays, resources: Resources) -> "GebSimulation":
        from geb.recording.simulation import GebSimulation

        return GebSimulation.restore(scenario, saved, resources.workers)


SIMULATOR = GebSimulator()
