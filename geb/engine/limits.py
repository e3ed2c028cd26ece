"""Refusing a world that cannot fit in memory, before the system has to."""

from geb.scenario import GebScenario
from neurogeny.machine import require_memory


def check_memory(scenario: GebScenario, genotype_bits: int, cache_bytes: int = 0) -> None:
    squares, blocks = scenario.world.length**2, -(-scenario.brain.max_neurons // 32)
    # The real pool, the shadow's, and the copies that a checkpoint makes.
    genotype_bytes = (genotype_bits // 7 + 150) * (4 if scenario.record.shadow else 2)
    sight_bytes = (scenario.world.sensing_radius + 2) ** 2 // 2 * (scenario.world.map is not None)
    needed = squares * (400 + 140 * blocks + genotype_bytes + sight_bytes) + max(cache_bytes, squares * 1024)
    size = f"genotypes of {genotype_bits:,} bits and {scenario.brain.max_neurons} neurons"
    require_memory(needed, f"world.length: {scenario.world.length} squares a side, with {size},")
