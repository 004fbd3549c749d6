"""How likely two offers are to be one product."""
