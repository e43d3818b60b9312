"""Optimizers, one run, a study of many seeds, and the run folder."""

from tensornli.training import jax_settings

jax_settings.use_every_core()
jax_settings.use_compilation_cache()
