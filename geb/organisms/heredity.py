"""The genotypes of all who lived in a step, even those who were born and died within it."""

from typing import Any, NamedTuple, Self

from geb.engine import Crossing, Engine
from neurogeny.runs.replay import Replay

Genotype = tuple[int, int]
"""Its bits as a number, first bit lowest, and its length."""


def spliced(first: int, second: int, crossing: Crossing) -> int:
    """Of the actor's and the mate's bits, before any is flipped."""
    head, tail = (second, first) if crossing.mate_is_first else (first, second)
    return head & (1 << crossing.cut) - 1 | tail >> crossing.resume << crossing.cut


def as_text(genotype: Genotype) -> str:
    return f"{genotype[0]:0{genotype[1]}b}"[::-1]


def as_number(text: str) -> Genotype:
    return int(text[::-1], 2), len(text)


class Birth(NamedTuple):
    actor: int
    mate: int
    """The actor again, if the child has one parent."""


class Heredity:
    """Make it before a step, and call `see_step` after. A child's genotype is worked out only when it is asked for."""

    def __init__(self, engine: Engine) -> None:
        self._crossings, self._before = engine.crossings(), engine.organisms()
        self._places = dict(zip(self._before.ids.tolist(), range(len(self._before.ids)), strict=True))
        self._known: dict[int, Genotype] = {}
        self._crossed: dict[int, Crossing] = {}
        self.births: dict[int, Birth] = {}
        """By child, in order."""

    def see_step(self, engine: Engine) -> Self:
        self.engine, self.events = engine, (events := engine.events())
        born = events[events["parents"] > 0][["child", "actor", "other", "parents"]].tolist()
        self.births = {child: Birth(actor, other if parents == 2 else actor) for child, actor, other, parents in born}
        self._known |= {identity: as_number(text) for identity, text in engine.arrivals().items()}
        return self

    def crossing(self, child: int) -> Crossing:
        if child not in self._crossed:
            actor, mate = self.births[child]
            self._crossed[child] = self._crossings.of(child, self.genotype(actor)[1], self.genotype(mate)[1])
        return self._crossed[child]

    def genotype(self, identity: int) -> Genotype:
        if identity not in self._known:
            if (place := self._places.get(identity)) is not None:
                words, bits = self._before.genotype_words[place], self._before.genotype_bits.item(place)
                self._known[identity] = int.from_bytes(words.data, "little"), bits
            else:
                crossing = self.crossing(identity)
                actor, mate = self.births[identity]
                number = spliced(self.genotype(actor)[0], self.genotype(mate)[0], crossing)
                for flip in crossing.flips:
                    number ^= 1 << flip
                self._known[identity] = number, crossing.bits
        return self._known[identity]


def take_step(replay: Replay) -> Heredity:
    """One more step of a replay."""
    simulation: Any = replay.onward()
    heredity = Heredity(simulation.engine)
    replay.advance_to(simulation.clock + 1)
    return heredity.see_step(simulation.engine)
