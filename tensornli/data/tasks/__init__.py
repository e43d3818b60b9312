"""Generators of the synthetic tasks, each seeded."""
