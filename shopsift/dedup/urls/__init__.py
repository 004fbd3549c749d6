"""Which addresses are the same, and which have been seen."""
