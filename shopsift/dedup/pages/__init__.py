"""Which pages are the same."""
