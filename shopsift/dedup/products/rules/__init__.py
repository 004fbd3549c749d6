"""Deterministic rules that link offers without the model."""
