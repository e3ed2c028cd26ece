"""Grammars that turn a genotype into a brain, with their mutation and crossover."""
