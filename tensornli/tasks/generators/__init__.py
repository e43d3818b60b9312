"""The generator of each task."""
