"""The twin of a world with walls, plugins, events and edits. It calls the real plugins' functions as plain Python."""

import itertools
import math
from collections import Counter
from fractions import Fraction

from twins import world as paper
from twins.bitstring import ONE, breed, draw
from twins.world import FULL_TURN, SQUARE, stride


def uniform(bits):
    return (bits >> 11) / 2**53


def touches(start, change, square):
    """Whether a line meets a square, edges and corners included."""
    earliest, latest = Fraction(0), Fraction(1)
    for origin, distance, index in zip(start, change, square, strict=True):
        if distance:
            enters, leaves = sorted(Fraction(edge * SQUARE - origin, distance) for edge in (index, index + 1))
            earliest, latest = max(earliest, enters), min(latest, leaves)
    return earliest <= latest


def is_blocked(walls, length, start, change):
    spans = [sorted((origin // SQUARE, (origin + far) // SQUARE)) for origin, far in zip(start, change, strict=True)]
    passed = itertools.product(*(range(first, last + 1) for first, last in spans))
    return any((x % length, y % length) in walls and touches(start, change, (x, y)) for x, y in passed)


def centre(square):
    return [part * SQUARE + SQUARE // 2 for part in square]


class Turn:
    """Squares are counted from `origin`, and do not wrap round until they are looked up."""

    def __init__(self, world, plugin, actor, origin, key):
        self.world, self.plugin, self.actor, self.origin, self.request = world, plugin, actor, origin, None
        self.key, self.draws, self.at = draw(key, 3 + 2 * world.plugins.index(plugin)), 0, (0, 0)

    def call(self, *arguments):
        return self.plugin.function(self, *arguments, *self.plugin.parameters.values())

    def place(self, square):
        return tuple((start + offset) % self.world.length for start, offset in zip(self.origin, square, strict=True))

    def wall(self, square):
        here = self.at if self.actor and self.actor.alive else (0, 0)
        change = [(end - start) * SQUARE for start, end in zip(here, square, strict=True)]
        return self.world.is_blocked(centre(self.place(here)), change)

    def occupant(self, square):
        return None if self.wall(square) else self.world.squares.get(self.place(square))

    def occupied(self, square):
        return self.occupant(square) is not None

    def free(self, square):
        return not self.wall(square) and not self.occupied(square)

    def step(self):
        return self.world.turn_number

    def age(self):
        return self.step() - self.actor.birth_step

    def age_at(self, square):
        return self.step() - self.occupant(square).birth_step if self.occupied(square) else -1

    def position(self):
        return tuple(part / SQUARE for part in ((self.actor.x, self.actor.y) if self.actor else centre(self.origin)))

    def random(self):
        self.draws += 1
        return uniform(draw(self.key, self.draws))

    def needs_mate(self):
        return self.world.settings.breeding.parents == 2

    def here(self):
        return self.at

    def ahead(self):
        return self.beyond(self.at)

    def beyond(self, square):
        other = self.occupant(square)
        x, y = (other.x % SQUARE, other.y % SQUARE) if other else centre((0, 0))
        dx, dy = stride(self.actor.heading, SQUARE)
        while (x // SQUARE, y // SQUARE) == (0, 0):
            x, y = x + dx, y + dy
        return square[0] + x // SQUARE, square[1] + y // SQUARE

    def fired(self, action, square):
        return self.occupied(square) and action in self.occupant(square).fired

    def rotate(self, degrees):
        self.actor.heading = (self.actor.heading + round(degrees * (FULL_TURN / 360))) % FULL_TURN

    def move(self, distance):
        self.push(self.at, distance)

    def push(self, square, distance):
        if not (one := self.occupant(square)):
            return
        world, (dx, dy) = self.world, stride(self.actor.heading, round(distance * SQUARE))
        is_open = world.squares.get(world.square_at(one.x + dx, one.y + dy), one) is one
        if is_open and not world.is_blocked((one.x, one.y), (dx, dy)):
            if one is self.actor:
                self.at = square[0] + (one.x % SQUARE + dx) // SQUARE, square[1] + (one.y % SQUARE + dy) // SQUARE
            one.go_to(one.x + dx, one.y + dy)

    def kill(self, square):
        world, victim = self.world, self.occupant(square)
        if victim and self.plugin.noun == "process":
            world.deaths[self.plugin.name] += 1
            world.events.append("death")
            victim.die()
        elif victim and len(world.squares) + world.events.count("death") > world.settings.world.population_floor:
            world.events.append("kill")
            victim.die()

    def breed(self, mate, cradle):
        mate = self.occupant(mate)
        self.request = (mate, mate.square, self.place(cradle)) if mate and not self.wall(cradle) else None

    def breed_alone(self, cradle):
        self.request = None if self.wall(cradle) else (None, None, self.place(cradle))

    def amounts(self, quantity, square):
        if quantity in self.world.on_squares:
            return None if self.wall(square) else self.world.ground[self.place(square)]
        return self.occupant(square) and self.occupant(square).amounts

    def get(self, quantity, square):
        return (self.amounts(quantity, square) or {quantity: 0.0})[quantity]

    def set(self, quantity, square, amount):
        (self.amounts(quantity, square) or {})[quantity] = amount


class Organism(paper.Organism):
    def __init__(self, world, identity, *arguments):
        self.amounts = {one.name: one.declared.start for one in world.spec.quantities if one.on_organisms}
        self.birth_step, self.fired = identity // (16 * world.length**2), set()
        super().__init__(world, identity, *arguments)
        self.drives = [0] * len(world.spec.actions)

    def go_to(self, x, y):
        world = self.model
        del world.squares[self.square]
        self.x, self.y = x % (world.length * SQUARE), y % (world.length * SQUARE)
        world.squares[self.square] = self

    def offset_is_seen(self, columns, rows):
        return not self.model.is_blocked(centre(self.square), (columns * SQUARE, rows * SQUARE))

    def signals(self):
        yield from super().signals()
        for one in self.model.spec.quantities:
            amount = (self.amounts if one.on_organisms else self.model.ground[self.square])[one.name]
            if one.declared.signal:
                yield one.declared.signal, int(min(max(amount, 0), 1) * ONE)

    def sense(self, key):
        super().sense(key)
        for node, plugin in itertools.product(self.brain.nodes, self.model.spec.senses):
            if node.role == "input" and node.label.startswith(plugin.prefix):
                value = Turn(self.model, plugin, self, self.square, draw(key, -2)).call() * plugin.gain
                node.sensed = int(min(max(value, 0), 4) * ONE)

    def take_turn(self, rank, key):
        world, actions = self.model, self.model.spec.actions
        self.think(key, [one.prefix for one in actions])
        drives = dict(zip(actions, self.drives, strict=True))
        fired = [one for one in actions if drives[one] > round(one.threshold * ONE)]
        self.fired = {one.name for one in fired}
        for plugin in [*fired, *(one for one in world.spec.processes if not one.on_squares)]:
            if self.alive:
                (turn := Turn(world, plugin, self, self.square, key)).call(
                    *[drives[plugin] / ONE] if plugin in drives else []
                )
                if self.alive and turn.request:
                    number = world.plugins.index(plugin)
                    identity = (world.steps * world.length**2 + rank) * 16 + number
                    self.give_birth(*turn.request, identity, draw(key, 2 + 2 * number))

    def give_birth(self, mate, mates_square, cradle, identity, key):
        world, (x, y) = self.model, centre(cradle)
        if (mate and world.squares.get(mates_square) is not mate) or (cradle in world.squares) != (
            cradle == mates_square
        ):
            return
        if cradle == mates_square:
            x, y = mate.x, mate.y
            mate.die()
        other = mate if mate and world.settings.breeding.parents == 2 else self
        world.events.append("lone " * (other is self) + ("replacement" if cradle == mates_square else "birth"))
        genotype = breed(self.genotype, other.genotype, draw(key, -1), flips=world.settings.breeding.mutations)
        Organism(world, identity, genotype, x, y, key)


class Outside:
    """The changes after one step, by events (stream 0) or from Python (stream 1)."""

    def __init__(self, world, stream):
        self.world, self.stream, self.draws, self.changes, self.added = world, stream, 0, 0, 0

    def key(self):
        self.draws += 1
        return draw(draw(self.world.key(4), self.stream), self.draws)

    def shuffled(self, items):
        key = self.key()
        return [item for _, item in sorted(enumerate(items), key=lambda pair: uniform(draw(key, pair[0])))]

    def remove(self, one, cause):
        one.die()
        self.world.deaths[cause] += 1
        self.world.mirror("death", draw(draw(self.world.key(4), 2 + self.stream), self.changes))
        self.changes += 1

    def add(self, genotype, x, y, heading=None):
        world, (rounds, rank) = self.world, divmod(self.added, self.world.length**2)
        identity = (world.steps * world.length**2 + rank) * 16 + 15 - self.stream - 2 * rounds
        Organism(world, identity, genotype, x, y, self.key(), heading)
        world.shadow.append(genotype)
        self.added, self.changes = self.added + 1, self.changes + 1


class OpenWorld(paper.PlainWorld):
    def __init__(self, spec, founders):
        """`spec` gives the settings, plugins, walls and grids, all as they were read from their files."""
        super().__init__(spec.scenario, [])
        self.spec, self.deaths, self.turn_number, self.shadow = spec, Counter(), 1, list(founders)
        self.on_squares = {one.name: one for one in spec.quantities if not one.on_organisms}
        self.all_squares = [(x, y) for y in range(self.length) for x in range(self.length)]
        self.ground = {
            (x, y): {
                name: one.declared.start if one.grid is None else one.grid[y, x]
                for name, one in self.on_squares.items()
            }
            for x, y in self.all_squares
        }
        self.use(spec, None)
        for (x, y), genotype in zip(self.open_squares, founders, strict=False):
            index = y * self.length + x
            Organism(self, index * 16, genotype, *centre((x, y)), draw(self.key(1), index))

    def use(self, spec, outside):
        self.spec, self.settings = spec, spec.scenario
        self.plugins = [*spec.actions, *sorted(spec.processes, key=lambda one: one.on_squares), *spec.senses]
        self.walls = {(x, y) for x, y in self.all_squares if spec.walls is not None and spec.walls[y, x]}
        self.open_squares = [square for square in self.all_squares if square not in self.walls]
        for one in self.living:
            if one.square in self.walls:
                outside.remove(one, "map")

    def is_blocked(self, start, change):
        return is_blocked(self.walls, self.length, start, change)

    def step(self):
        self.take_turns()
        for plugin in self.spec.processes:
            for x, y in self.open_squares * plugin.on_squares:
                Turn(self, plugin, None, (x, y), draw(self.key(3), y * self.length + x)).call()
        self.mirror_events()
        for one in self.spec.quantities:
            holders = [each.amounts for each in self.living] if one.on_organisms else self.ground.values()
            for amounts in holders if one.declared.each_step else ():
                amounts[one.name] = one.declared.each_step(amounts[one.name], *one.owner.parameters.values())
        self.turn_number += 1

    def in_region(self, region):
        x, y, width, height = region
        return [(column, row) for column, row in self.open_squares if 0 <= column - x < width and 0 <= row - y < height]

    def kill(self, outside, share, region):
        living = [self.squares[square] for square in self.in_region(region) if square in self.squares]
        for one in outside.shuffled(living)[: math.floor(share * len(living) + 0.5)]:
            outside.remove(one, "event")

    def introduce(self, outside, genotypes, region):
        empty = outside.shuffled([square for square in self.in_region(region) if square not in self.squares])
        taken = outside.shuffled([square for square in self.in_region(region) if square in self.squares])
        squares = [*empty, *taken][: len(genotypes)]
        for square in squares[len(empty) :]:
            outside.remove(self.squares[square], "event")
        for square, genotype in zip(squares, genotypes, strict=False):
            outside.add(genotype, *centre(square))
