"""Price histories, and what can be learned from them."""
