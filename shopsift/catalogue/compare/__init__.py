"""Signatures side by side on the same pages, and the report of it."""
