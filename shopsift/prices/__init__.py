"""Price histories, and the statistics that are computed from them."""
