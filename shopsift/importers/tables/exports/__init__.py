"""Adapters that turn the rows of shop platforms' CSV exports into the standard fields."""
