"""Checking a scenario, and starting or restoring its world, for the core. Importing this compiles nothing."""

import dis
import itertools
import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from geb.changes import schedule
from geb.engine import check_memory
from geb.inputs.founders import founder_genotypes
from geb.plugins.choosing import PLACES, choose
from geb.plugins.finding import Plugins, recorded_name
from geb.plugins.interface import Plugin
from geb.recording import setting_up
from geb.scenario import DYNAMICS_VERSION, GebScenario
from neurogeny.errors import InputError, suggestion
from neurogeny.plugins import plain_name
from neurogeny.runs.protocol import Arrays, PluginFacts, Resources

if TYPE_CHECKING:
    from geb.recording.simulation import GebSimulation


def _asked_if_fired(plugin: Plugin) -> list[str]:
    """The names that are written out in its calls of `turn.fired`."""
    code = getattr(plugin.function, "__code__", None)
    steps = itertools.pairwise(dis.get_instructions(code) if code else [])
    return [
        name.argval
        for call, name in steps
        if call.argval == "fired" and name.opname == "LOAD_CONST" and isinstance(name.argval, str)
    ]


class GebSimulator:
    name = "geb"
    unit = "step"
    dynamics_version = DYNAMICS_VERSION
    plugin_noun = "action"
    depends_on_processor = False
    scenario_type = GebScenario
    default_scenario = "paper"
    progress: tuple[str, ...] = ("population", "genotype_bits")

    def __init__(self, plugins: Plugin | Iterable[Plugin] = ()) -> None:
        """With these plugins besides those that are installed."""
        self.available = Plugins(plugins)

    def check(self, scenario: GebScenario, founding: bool) -> None:
        check_memory(scenario, 1)
        spec = setting_up.check_whole_run(self, self.available, scenario)
        if founding:
            check_memory(scenario, max(map(len, founder_genotypes(scenario.world, len(spec.open_squares)))))

    def plugins(self, scenario: GebScenario) -> dict[str, PluginFacts]:
        facts = {}
        for listing, noun, name in setting_up.plugins_named(scenario):
            try:
                facts[recorded_name(noun, name)] = self.available.facts(noun, name)
            except InputError as error:
                raise InputError(f"{listing}: {error}") from error.__cause__
        return facts

    def warn_of_idle_plugins(self, scenario: GebScenario) -> None:
        listings = {noun: listing for noun, (listing, _) in PLACES.items()} | {"event": "an event's do"}
        for plugin in self.available.given:
            name, named = plain_name(plugin.function.__name__), setting_up.plugins_named(scenario)
            if not any((noun, plain_name(other)) == (plugin.noun, name) for _, noun, other in named):
                logging.getLogger("neurogeny").warning(
                    "The %s %s is not used, since the scenario does not name it in %s.",
                    plugin.noun,
                    name,
                    listings[plugin.noun],
                )
            actions = scenario.world.actions
            for action in _asked_if_fired(plugin):
                if action not in actions:
                    words = "The %s %s asks if %s fired, but this world has no such action.%s"
                    logging.getLogger("neurogeny").warning(
                        words, plugin.noun, name, action, suggestion(action, actions)
                    )

    def notes(self, scenario: GebScenario) -> dict[str, Any]:
        return {"prefixes": {one.name: one.prefix for one in choose(self.available, scenario).actions}}

    def scenario_at(self, scenario: GebScenario, clock: int) -> GebScenario:
        return schedule.scenario_at(self, scenario, clock)

    def scenario_of_fork(self, scenario: GebScenario, parent: GebScenario, clock: int) -> GebScenario:
        return schedule.scenario_of_fork(scenario, parent, clock)

    def start(self, scenario: GebScenario, resources: Resources, genotypes: list[str] | None = None) -> "GebSimulation":
        """The world at step 0, founded as the scenario says or by these genotypes."""
        from geb.recording.simulation import GebSimulation

        return GebSimulation.start(self, self.available, scenario, genotypes, resources.workers)

    def restore(self, scenario: GebScenario, saved: Arrays, resources: Resources) -> "GebSimulation":
        from geb.recording.simulation import GebSimulation

        return GebSimulation.restore(self, self.available, scenario, saved, resources.workers)


SIMULATOR = GebSimulator()
