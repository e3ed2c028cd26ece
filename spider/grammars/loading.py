"""Making the grammar that a scenario names. Only that one is imported."""

from collections.abc import Sequence

from neurogeny.errors import InputError
from neurogeny.plugins import ConfiguredPlugin, PluginGroup
from spider.grammars import Grammar, GrammarPlugin, Robot
from spider.scenario import SpiderScenario

GRAMMARS = PluginGroup("spider.grammars", "grammar", GrammarPlugin)
_METHODS = "random", "child", "grow", "graph", "write", "read", "check"


def grammar_plugin(scenario: SpiderScenario) -> ConfiguredPlugin:
    return ConfiguredPlugin(GRAMMARS, scenario.brain.grammar, scenario, "brain.grammar")


def grammar_for(scenario: SpiderScenario, senses: Sequence[str]) -> Grammar:
    chosen = grammar_plugin(scenario)
    try:
        made = chosen.plugin.function(Robot(tuple(senses), scenario.body.shape, scenario.brain), *chosen.parameters)
    except Exception as error:
        cause = error if isinstance(error, InputError) else repr(error)
        raise InputError(f"brain.grammar: the {chosen.title} cannot be used: {cause}") from error
    if missing := [name for name in _METHODS if not hasattr(made, name)]:
        raise InputError(f"brain.grammar: the {chosen.title} gave a {type(made).__name__}, which has no {missing[0]}")
    return made
