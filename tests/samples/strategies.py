"""Rule sets constructed to show the paper's strategies, in brains of up to 40 neurons."""

from neurogeny.grammars.bitstring import Rule

INHERIT = "000000"
MATE, FIGHT, ANTICLOCKWISE, CLOCKWISE, MOVE = "011", "100", "101", "110", "111"


def stem(number):
    return f"0000{number:04b}"


def four_of(label, first):
    """Rules that turn `stem(first)` into four like neurons, since each neuron halves what it is given."""
    return Rule(stem(first), stem(first + 1), stem(first + 1), INHERIT), Rule(stem(first + 1), label, label, INHERIT)


def with_outputs(*labels):
    """Any neighbour drives all of these outputs in full."""
    stems = ["01", *map(stem, range(2, 1 + len(labels)))]
    outputs = [Rule(old, label, new, INHERIT) for old, label, new in zip(stems, labels, [*stems[1:], ""], strict=True)]
    senses = Rule("001", "0", "1", INHERIT), Rule("000", stem(0), "", INHERIT), *four_of("1", 0)
    return *senses, *outputs, Rule(MATE, MATE, "", INHERIT)


SPINNER = with_outputs(MATE, FIGHT, ANTICLOCKWISE)
FORWARD_AND_KILL = with_outputs(FIGHT, MOVE)
DO_EVERYTHING = with_outputs(MATE, FIGHT, ANTICLOCKWISE, CLOCKWISE, MOVE)
PACIFIST = with_outputs(MATE, MOVE)
# Each side excites one turn and vetoes the other, while a generator unit of outputs keeps it fighting.
REBEL = (
    Rule("001", "0", "1", "010000"),
    Rule("000", stem(0), stem(0), "110000"),
    *four_of("1", 0),
    Rule("01", stem(2), CLOCKWISE, "100000"),
    Rule(stem(2), ANTICLOCKWISE, stem(3), "000100"),
    Rule(stem(3), stem(4), stem(4), "000101"),
    *four_of(FIGHT, 4),
)
