"""Which offers are the same."""
