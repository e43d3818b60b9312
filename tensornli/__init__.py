"""A JAX laboratory for compositional models of meaning.

The names in `__all__` are the public interface. To add one, write its line in `__init__.pyi`.
Each is imported on first use, so that work on trees, data and logic never waits for JAX.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
