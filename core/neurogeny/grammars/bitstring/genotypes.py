"""Genotypes as strings of 0s and 1s: their rules and their children."""

import re
from typing import Any, NamedTuple

import numpy as np

from neurogeny.compiled.kernels import kernel
from neurogeny.compiled.structs import Struct
from neurogeny.errors import InputError
from neurogeny.grammars.bitstring.bits import Words, pack, unpack
from neurogeny.grammars.bitstring.breeding import Pool, breed_into
from neurogeny.grammars.bitstring.decoding import LINK_BITS, Decoder, keep_reachable, segment_end
from neurogeny.values import SEEDS, as_seed, whole


class Rule(NamedTuple):
    """A node whose label starts with `predecessor` is relabelled `replacement`, and gains a node labelled `new`."""

    predecessor: str
    replacement: str
    new: str
    links: str
    """The paper's six link bits."""

    def __str__(self) -> str:
        return f"{self.predecessor or 'any'} -> {self.replacement or 'none'}, {self.new or 'none'}, {self.links}"

    @classmethod
    def from_text(cls, text: str) -> "Rule":
        """The rule that prints as this text. Spaces and letter case do not matter.

        >>> Rule.from_text("any -> 100, none, 001100")
        Rule(predecessor='', replacement='100', new='', links='001100')
        """
        form = r"(?:any|([01]+))->(?:none|([01]+)),(?:none|([01]+)),([01]{6})"
        if isinstance(text, str) and (match := re.fullmatch(form, "".join(text.lower().split()))):
            return cls(*match.groups(""))
        raise InputError(
            f"{text!r:.200} is not a rule. Write `predecessor -> replacement, new, links` in 0s and 1s, with six link "
            "bits, as in `01 -> 100, none, 001100`. An empty predecessor is `any`."
        )

    @property
    def bits(self) -> str:
        """The rule as a genotype writes it, after its leading `11`."""
        return "".join("".join(f"0{symbol}" for symbol in label) + "1" for label in self[:3]) + self.links


class _Reading(Struct):
    words: Words
    size: int


@kernel
def _find_segments(reading: _Reading, begin: int) -> tuple[int, int, int]:
    replacement = segment_end(reading.words, reading.size, begin)
    new = segment_end(reading.words, reading.size, replacement)
    return replacement, new, segment_end(reading.words, reading.size, new)


@kernel
def _keep_reachable(decoder: Decoder, reading: _Reading) -> None:
    keep_reachable(decoder, reading.words, reading.size)


@kernel
def _breed(pool: Pool, key: int) -> None:
    breed_into(pool, 2, 0, 1, key)


def _rule_at(bits: str, reading: _Reading, begin: int) -> Rule | None:
    replacement, new, links = _find_segments(reading, begin)
    if links + LINK_BITS > len(bits):
        return None
    labels = bits[begin + 1 : replacement : 2], bits[replacement + 1 : new : 2], bits[new + 1 : links : 2]
    return Rule(*labels, bits[links : links + LINK_BITS])


def read_rules(genotype: str) -> list[Rule]:
    """Every rule in a genotype, in order. Rules may overlap."""
    reading = _Reading(words=pack(genotype), size=len(genotype))
    begins = (start + 2 for start in range(len(genotype)) if genotype.startswith("11", start))
    return [rule for begin in begins if (rule := _rule_at(genotype, reading, begin))]


def kept_rules(genotype: str, overlapping: bool = True) -> list[Rule]:
    """The rules that development can reach from the axiom, in genotype order."""
    reading, decoder = _Reading(words=pack(genotype), size=len(genotype)), Decoder(len(genotype), overlapping)
    _keep_reachable(decoder, reading)
    return [
        rule
        for begin in sorted(decoder.begins[: decoder.count].tolist())
        if (rule := _rule_at(genotype, reading, begin))
    ]


def rules_of_text(text: bytes) -> tuple[Rule, ...]:
    """The rules that `decoding.write_rules` wrote."""
    bits = unpack(np.frombuffer(text, np.int64), 8 * len(text))
    reading, rules, begin = _Reading(words=pack(bits), size=len(bits)), [], 0
    while rule := _rule_at(bits, reading, begin):
        rules.append(rule)
        # A symbol takes two bits and a segment's end one. The next rule starts a word.
        size = 2 * sum(map(len, rule[:3])) + 3 + LINK_BITS
        begin += size + -size % 64
    return tuple(rules)


def text_of_rules(rules: tuple[Rule, ...]) -> np.ndarray:
    """Rules as `decoding.write_rules` would write them."""
    bits = "".join(rule.bits + "0" * (-len(rule.bits) % 64) for rule in rules)
    return pack(bits)[: len(bits) // 64]


def breed(mother: str, father: str, seed: Any, offset: int = 1, flips: int = 1) -> str:
    """One-point crossover, with the second parent's cut `offset` bits to either side, and then `flips` mutations."""
    if not mother or not father:
        raise InputError("a genotype has at least one bit")
    longest = max(len(mother), len(father))
    # A cut stops at the parent's end, so a greater offset gives the same child.
    offset = min(whole(offset, "offset"), longest)
    pool = Pool(3, longest + offset, offset, whole(flips, "flips"))
    pool.write([mother, father])
    _breed(pool, as_seed(seed, -SEEDS))
    return pool.read(2)
