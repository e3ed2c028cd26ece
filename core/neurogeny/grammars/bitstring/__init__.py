"""Channon & Damper's (1998) L-system: rules read from a string of bits grow a network of veto neurons.

The modules `bits`, `breeding`, `decoding` and `development` hold the compiled code. This is their Python face:

>>> [str(rule) for rule in read_rules("111011001011100000")]
['any -> 1, 0, 011100', '1 -> 0, 1, 100000']
"""

from neurogeny.grammars.bitstring.brain import Brain, Neuron
from neurogeny.grammars.bitstring.encoding import encode
from neurogeny.grammars.bitstring.genotypes import Rule, breed, kept_rules, read_rules

__all__ = ["Brain", "Neuron", "Rule", "breed", "encode", "kept_rules", "read_rules"]
