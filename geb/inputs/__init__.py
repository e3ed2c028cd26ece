"""The files that a scenario names: genotypes, maps and grids of amounts."""
