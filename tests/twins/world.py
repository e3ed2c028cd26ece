"""A slow, obvious twin of the Geb engine: a plain Mesa model with one object for each organism."""

import math

import mesa
import numpy as np

from twins.bitstring import ONE, Brain, below, breed, draw, kept_rules

SQUARE, FULL_TURN, THRESHOLD = 1024, 6144, 500
PREFIXES = ("01", "100", "101", "110", "111")


def sine(heading):
    return round(math.sin(heading * 2 * math.pi / FULL_TURN) * 2**14)


def stride(heading, distance):
    return (distance * sine(heading) + 2**13) >> 14, -((distance * sine(heading + FULL_TURN // 4) + 2**13) >> 14)


class Organism(mesa.Agent):
    def __init__(self, model, identity, genotype, x, y, key, heading=None):
        super().__init__(model)
        self.identity, self.genotype, self.x, self.y = identity, genotype, x, y
        self.heading, self.passes, self.drives, self.alive = below(draw(key, 0), FULL_TURN), 0, [0] * 5, True
        self.heading = self.heading if heading is None else heading
        settings = model.settings.brain
        self.brain = Brain(kept_rules(genotype, settings.overlapping_rules), settings.max_neurons)
        model.squares[self.square] = self
        self.sense(key)
        for update in range(settings.priming_updates):
            self.brain.update(draw(key, 1 + update))

    @property
    def square(self):
        return self.model.square_at(self.x, self.y)

    def die(self):
        self.alive = False
        del self.model.squares[self.square]
        self.remove()

    def neighbours(self):
        world = self.model
        radius = min(world.settings.world.sensing_radius, (world.length - 1) // 2)
        for rows in range(-radius, radius + 1):
            for columns in range(-radius, radius + 1):
                other = world.squares.get(world.square_at(self.x + columns * SQUARE, self.y + rows * SQUARE))
                if other and (rows or columns) and self.offset_is_seen(columns, rows):
                    dx = columns * SQUARE + other.x % SQUARE - self.x % SQUARE
                    dy = rows * SQUARE + other.y % SQUARE - self.y % SQUARE
                    yield other, world.shortest(dx), world.shortest(dy)

    def offset_is_seen(self, columns, rows):
        return True

    def signals(self):
        return [(node.label, node.output) for node in self.brain.nodes if node.role == "output"]

    def sense(self, key):
        world = self.model
        sensed = {node: 0 for node in self.brain.nodes if node.role == "input"}
        for other, dx, dy in self.neighbours():
            side = "1" if dx * sine(self.heading + FULL_TURN // 4) + dy * sine(self.heading) > 0 else "0"
            distance = np.sqrt(np.float32(max(dx * dx + dy * dy, (SQUARE // 64) ** 2)))
            weight = int(np.float32(world.settings.world.sensing_gain * SQUARE * 4096) / distance)
            for node in sensed:
                for label, level in other.signals() if node.label[0] == side else ():
                    if label.startswith(node.label[1:]):
                        sensed[node] += weight * level
        for node, total in sensed.items():
            node.sensed = total // 4096

    def ahead_of(self, x, y):
        start = self.model.square_at(x, y)
        dx, dy = stride(self.heading, SQUARE)
        while self.model.square_at(x, y) == start:
            x, y = x + dx, y + dy
        return self.model.square_at(x, y)

    def think(self, key, prefixes):
        self.sense(key)
        if self.passes < self.model.settings.brain.max_passes:
            self.brain.develop()
            self.passes += 1
        self.brain.update(draw(key, 0))
        self.drives, idle_drive = [0] * len(prefixes), round(self.model.settings.world.idle_drive * ONE)
        for action, prefix in enumerate(prefixes):
            levels = [n.output for n in self.brain.nodes if n.role == "output" and n.label.startswith(prefix)]
            idle = (draw(draw(key, 1), action // 2) >> 32 * (action % 2) & 0xFFFF) * idle_drive >> 16
            self.drives[action] = min(sum(levels), ONE) if levels else idle

    def take_turn(self, rank, key):
        self.think(key, PREFIXES)
        mating, fighting, anticlockwise, clockwise, forward = self.drives
        if mating > THRESHOLD:
            self.reproduce(rank, draw(key, 2))
        if fighting > THRESHOLD:
            self.fight()
        self.heading = (self.heading - anticlockwise + clockwise) % FULL_TURN
        self.move(forward)

    def reproduce(self, rank, key):
        world = self.model
        if not (mate := world.squares.get(self.ahead_of(self.x, self.y))):
            return
        column, row = beyond = self.ahead_of(mate.x, mate.y)
        x, y = column * SQUARE + SQUARE // 2, row * SQUARE + SQUARE // 2
        if beyond in world.squares:
            if mate.drives[1] > THRESHOLD:
                return
            x, y = mate.x, mate.y
            mate.die()
        world.events.append("replacement" if beyond in world.squares else "birth")
        genotype = breed(self.genotype, mate.genotype, draw(key, -1))
        Organism(world, (world.steps * world.length**2 + rank) * 16, genotype, x, y, key)

    def fight(self):
        world = self.model
        victim = world.squares.get(self.ahead_of(self.x, self.y))
        if victim and len(world.squares) > world.settings.world.population_floor:
            victim.die()
            world.events.append("kill")

    def move(self, distance):
        world, (dx, dy) = self.model, stride(self.heading, distance)
        if world.squares.get(world.square_at(self.x + dx, self.y + dy), self) is self:
            del world.squares[self.square]
            self.x, self.y = (self.x + dx) % (world.length * SQUARE), (self.y + dy) % (world.length * SQUARE)
            world.squares[self.square] = self


class PlainWorld(mesa.Model):
    def __init__(self, settings, founders):
        super().__init__(rng=0)
        self.settings, self.length, self.squares, self.events, self.turns = settings, settings.world.length, {}, [], 0
        for index, genotype in enumerate(founders):
            x, y = (part * SQUARE + SQUARE // 2 for part in divmod(index, self.length)[::-1])
            Organism(self, index * 16, genotype, x, y, draw(self.key(1), index))
        self.shadow = list(founders)

    def key(self, stream):
        return draw(draw(self.settings.seed, stream), self.steps)

    def square_at(self, x, y):
        return x // SQUARE % self.length, y // SQUARE % self.length

    def shortest(self, offset):
        span = self.length * SQUARE
        return offset - span if 2 * offset > span else offset + span if 2 * offset < -span else offset

    @property
    def living(self):
        return [self.squares[square] for square in sorted(self.squares, key=lambda square: square[::-1])]

    def step(self):
        self.take_turns()
        self.mirror_events()

    def take_turns(self):
        self.events, order = [], self.living
        for rank in reversed(range(len(order))):
            other = below(draw(self.key(0), rank), rank + 1)
            order[rank], order[other] = order[other], order[rank]
        for rank, organism in enumerate(order):
            if organism.alive:
                organism.take_turn(rank, draw(self.key(1), rank))
                self.turns += 1

    def mirror_events(self):
        for index, event in enumerate(self.events):
            self.mirror(event, draw(self.key(2), index))

    def mirror(self, event, key):
        bag, count = self.shadow, len(self.shadow)
        if event not in ("kill", "death"):
            first, second = below(draw(key, -1), count), below(draw(key, -1) << 32 & 2**64 - 1, count - 1)
            second = first if event.startswith("lone") else second + (second >= first)
            bag.append(breed(bag[first], bag[second], key, flips=self.settings.breeding.mutations))
        if not event.endswith("birth"):
            bag[below(draw(key, -2), count)] = bag[-1]
            bag.pop()
