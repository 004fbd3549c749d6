"""The functions for Python programs: extraction, matching and reading a store."""
