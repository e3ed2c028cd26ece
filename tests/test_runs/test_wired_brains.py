import geb
from neurogeny.grammars.bitstring import Brain, Rule
from neurogeny.graphs import functional_core
from spider.body import SENSES
from spider.grammars.loading import grammar_for
from spider.scenario import BrainSettings, SpiderScenario


def test_a_wired_brain_that_drives_no_action_has_an_empty_core():
    rules = [Rule("01", "000", "", "000000")]
    assert len(functional_core(geb.World(rng=1).history.brain_builder.grow(rules).to_networkx())) == 0
    assert len(functional_core(Brain(rules).develop().to_networkx())) == 3


def test_a_spiders_brain_is_not_taken_for_a_bare_one():
    assert grammar_for(SpiderScenario(brain=BrainSettings(grammar="geb")), SENSES).graph((b"0",), 0).graph == {}
