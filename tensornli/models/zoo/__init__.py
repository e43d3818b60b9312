"""The models beyond the thesis's own. Each is a `Composition` or an `Encoder`, named in `registry.py`."""
