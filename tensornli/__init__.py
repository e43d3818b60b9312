"""A JAX laboratory for compositional models of meaning."""

__version__ = "0.1.0"
