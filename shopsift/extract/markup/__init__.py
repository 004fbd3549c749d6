"""One reader for each markup syntax. They all give the same nodes."""
