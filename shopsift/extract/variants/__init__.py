"""Reads a product's variants: the sizes, colours and packs with their own price, code or stock."""
