"""Optimizers, one run, a study of many seeds, and the run folder."""

from tensornli.training import runtime

runtime.use_every_core()
runtime.use_compilation_cache()
