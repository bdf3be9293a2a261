"""Explainable knowledge tracing from id-free side information."""

__version__ = "0.1.0"
