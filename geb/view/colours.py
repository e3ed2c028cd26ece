"""What an organism's colour shows."""

from typing import NamedTuple

import numpy as np

from geb.organisms.population import Population
from geb.scenario import PAPER_ACTIONS
from geb.view.playback import GebPlayback
from neurogeny import palette

_RAMP = ("#b5de2b", "#35b779", "#26828e", "#3e4989", "#440154")
"""From viridis, which reads in order to every kind of eye."""
_AGES = (1, 3, 10, 50)


class Colouring(NamedTuple):
    keys: list[tuple[str, str]]
    """Each class's colour and name."""
    classes: np.ndarray
    """Each organism's place in `keys`."""


def colour_modes(playback: GebPlayback) -> list[str]:
    kept = [name for name, on_organisms in playback.simulation.engine.quantities.items() if on_organisms]
    return ["action", "species", "age", "genotype", *kept]


def by_action(population: Population) -> Colouring:
    fired = {name: population.fired >> place & 1 for place, name in enumerate(population.actions)}
    nobody = np.zeros(len(population), int)
    classes = fired.get("reproduce", nobody) + 2 * fired.get("fight", nobody)
    keys = [(palette.GREY, "idle"), (palette.BLUE, "mating"), (palette.ORANGE, "fighting"), (palette.VERMILION, "both")]
    spare = palette.GREEN, palette.PURPLE, palette.SKY, *palette.CATEGORIES[7:]
    for colour, name in zip(spare, (name for name in fired if name not in PAPER_ACTIONS), strict=False):
        classes = np.where(fired[name], len(keys), classes)
        keys.append((colour, name))
    return Colouring(keys, classes)


def _graded(values: np.ndarray, bounds: list[float], unit: str) -> Colouring:
    words = [f"{bound:,.0f}" if bound >= 100 else f"{bound:.3g}" for bound in bounds]
    names = [*(f"< {word}" for word in words), f"≥ {words[-1]} {unit}"]
    colours = [_RAMP[round(place)] for place in np.linspace(0, len(_RAMP) - 1, len(names))]
    return Colouring(list(zip(colours, names, strict=True)), np.searchsorted(bounds, values, "right"))


def colouring(playback: GebPlayback, mode: str) -> Colouring:
    population = playback.population
    if mode == "action" or not len(population) or mode not in colour_modes(playback):
        return by_action(population)
    if mode == "species":
        present, classes = np.unique(playback.species, return_inverse=True)
        return Colouring([playback.history.key_of(species) for species in present.tolist()], classes)
    if mode == "age":
        return _graded(population.ages, list(_AGES), "steps")
    values = population.genotype_bits if mode == "genotype" else population.quantities[mode]
    bounds = np.unique(np.quantile(values, [0.2, 0.4, 0.6, 0.8], method="higher")).tolist()
    bounds = [bound for bound in bounds if bound > values.min()] or bounds
    return _graded(values, bounds, "bits" if mode == "genotype" else mode)
