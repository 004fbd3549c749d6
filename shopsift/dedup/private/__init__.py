"""Linking two lists without showing them: Bloom-filter encodings, and their join."""
