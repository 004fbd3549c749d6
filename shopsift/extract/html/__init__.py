"""Parses an HTML page, and finds its parts: text blocks, product tiles and links."""
