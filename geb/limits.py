"""Refusing a world that cannot fit in memory, before the system has to."""

import psutil

from geb.scenario import GebScenario
from neurogeny.errors import InputError


def check_memory(scenario: GebScenario, genotype_bits: int, library_bytes: int = 0) -> None:
    squares, blocks = scenario.world.length**2, -(-scenario.brain.max_neurons // 32)
    # The real pool, the shadow's, and the copies that a checkpoint makes.
    genotype_bytes = (genotype_bits // 7 + 150) * (4 if scenario.record.shadow else 2)
    needed = squares * (400 + 140 * blocks + genotype_bytes) + max(library_bytes, squares * 1024)
    if needed > (available := psutil.virtual_memory().total):
        raise InputError(
            f"world.length: {scenario.world.length} squares a side, with genotypes of {genotype_bits:,} bits and "
            f"{scenario.brain.max_neurons} neurons, needs about {needed / 2**30:,.0f} GB of memory, "
            f"but this machine has {available / 2**30:,.0f} GB"
        )
