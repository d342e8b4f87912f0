"""Parsing with a trained model: loading it by name, batching, and the ``Parser``."""
