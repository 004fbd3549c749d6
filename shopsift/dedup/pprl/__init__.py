"""Privacy-preserving record linkage: Bloom-filter encodings, and their join."""
