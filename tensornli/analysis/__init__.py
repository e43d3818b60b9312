"""Metrics with intervals, probes, and the gradient check."""
