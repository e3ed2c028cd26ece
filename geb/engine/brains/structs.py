"""What the brain cache holds."""

from geb.engine.state import CHANNELS
from neurogeny.compiled.structs import Array, Element, Int16, Int32, Struct
from neurogeny.grammars.bitstring.bits import Words
from neurogeny.grammars.bitstring.development import Network, RuleSet
from neurogeny.neurons.veto import Links

LONG = 0
"""The channel of a label too long to have one. Its plane holds each organism's `long_labels`."""
FIRST_SENSE = CHANNELS
"""An input that a sense feeds has this plus the sense's plugin number for a channel."""


class LabelWiring(Element):
    """What a neuron with this label would feed as an output, and sense as an input."""

    feeds: Int32
    """As an output: a bit for each channel, then for each action, whose label starts it."""
    long_labels: Int32
    """As an output: a Bloom filter of its prefixes that are too long for a channel."""
    side: Int16
    channel: Int16
    needs: Int32
    """As an input with no channel: the bits that a neighbour's `long_labels` must have for it to match."""


class OutputNeuron(Element):
    node: Int16
    label: Int32
    head: Int32
    """That label's."""
    feeds: Int32


class InputGroup(Element):
    """The input neurons of one block that sense the same thing."""

    side: Int16
    channel: Int16
    block: Int32
    nodes: Int32
    label: Int32


class Stage(Struct, allocated=True):
    """A network after some passes of development, wired to the world."""

    links: Links
    growing: int
    """Whether another pass would change it."""
    next: int
    """The address of the stage after this one, or 0 if no organism has reached that yet."""
    group_count: int
    input_groups: Array[InputGroup]
    output_count: int
    output_neurons: Array[OutputNeuron]
    feeds: int
    long_labels: int
    network: Network


class CacheEntry(Struct, allocated=True):
    """A rule set. Until it is first developed, it is only text."""

    hash: int
    words: int
    text: Words
    first_stage: int
    count: int
    """Of its rules."""
    rule_set: RuleSet
    wiring: Array[LabelWiring]
    prepared: int
    """Whether `rule_set` and `wiring` have been filled in."""
    number: int
    """Its place in a census, from 1."""
