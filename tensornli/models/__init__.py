"""Composition functions, the tree encoder, the pair classifier and its losses."""
