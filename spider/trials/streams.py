"""Random streams that need no saved state, because each is made afresh from the run's seed."""

from random import Random


def random_stream(seed: int, use: str, generation: int) -> Random:
    """A generator for one use in one generation, so that no use disturbs another."""
    return Random(f"{seed}/{use}/{generation}")
