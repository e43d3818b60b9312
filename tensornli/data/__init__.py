"""Readers, generators, vocabularies, splits and batches. No JAX."""
