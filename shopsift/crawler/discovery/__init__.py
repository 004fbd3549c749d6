"""Finding the shops in a list of domains, as `shopsift discover` does."""
