"""Spiders that throw their joints from end to end, as hard as any brain could."""

from contextlib import closing

import numpy as np

from spider.trials.individuals import Individual


def brainless(evaluator, count):
    """Their joints obey `signals.outputs`."""
    return [Individual((evaluator.grammar.read("0 -> 0 0 if false"),), 0, 0.1 * number) for number in range(count)]


def commands(count, steps, seed, legs):
    """By step, joint and spider: at random or to a beat, with the legs apart or in unison."""
    rng, table = np.random.default_rng(seed), np.zeros((steps, 3 * legs, count), np.float32)
    for spider in range(count):
        beats = np.arange(steps) // rng.choice([1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45])
        signs = rng.choice([-1, 1], (steps, 3 * legs))
        moves = signs[beats] if spider % 4 < 2 else np.outer(1 - 2 * (beats % 2), signs[0])
        table[..., spider] = np.tile(moves[:, :3], legs) if spider % 2 else moves
    return table


def explosions(evaluator, engine, count, seed=0):
    """How many explode in a whole trial."""
    with closing(evaluator.trial(brainless(evaluator, count), engine, keeps_trajectory=False, spacing=1000)) as trial:
        for row in commands(count, evaluator.scenario.arena.steps, seed, len(trial.body.legs)):
            trial.signals.outputs[:, :count] = row
            trial.step()
        return int(trial.exploded.sum())
