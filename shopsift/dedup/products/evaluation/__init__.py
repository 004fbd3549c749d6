"""Evaluation of a matching against known products."""
