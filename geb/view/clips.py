"""A few seconds of a species, as a GIF for a report."""

import numpy as np
from pygame import Surface

from geb.analysis.habits import Scene
from geb.organisms.population import Population
from geb.run import GebRun
from geb.view.colours import Colouring, by_action
from geb.view.torus import Torus
from neurogeny.view.films import Clip

SIDE, _SQUARES, _SECONDS, _RATE = 320, 20, 4, 6
_OTHERS = "#d3d9df", "other species"


def clip_of(run: GebRun, scene: Scene, species: int) -> tuple[Clip, list[tuple[str, str]]]:
    """Its members are coloured by what they do, and the rest are pale. Also gives each colour with its meaning."""
    steps, builder = scene.steps(_SECONDS * _RATE), run.at(scene.step).as_made().brain_builder
    engine = next(steps)
    torus, keys = Torus(length := engine.spec.scenario.world.length), list[tuple[str, str]]()
    if length > _SQUARES:
        members = engine.living()[scene.species_in(engine) == species]
        row, column = divmod(int(members[len(members) // 2]) if len(members) else 0, length)
        torus.look_at((column, row), _SQUARES)

    def move_on() -> None:
        nonlocal engine
        engine = next(steps, engine)

    def draw(surface: Surface) -> None:
        population = Population(engine, builder)
        own, is_member = by_action(population), scene.species_in(engine) == species
        keys[:] = [*own.keys, *[_OTHERS] * (not is_member.all() or _OTHERS in keys)]
        torus.draw(
            surface,
            surface.get_rect(),
            engine,
            population,
            Colouring(keys, np.where(is_member, own.classes, len(own.keys))),
        )

    move_on()
    return Clip.shot(_SECONDS, (SIDE, SIDE), lambda film: film.shoot(_RATE, draw, move_on)), keys
