"""The local web page, and the same data as JSON."""
