"""Making the grammar that a scenario names. Only that one is imported."""

from collections.abc import Sequence

from spider.grammars import Grammar
from spider.scenario import BrainSettings


def grammar_for(settings: BrainSettings, senses: Sequence[str]) -> Grammar:
    if settings.grammar == "geb":
        from spider.grammars.bitstring import BitStringGrammar

        return BitStringGrammar(settings, senses)
    from spider.grammars.lbrain import LBrainGrammar

    return LBrainGrammar(settings, senses)
