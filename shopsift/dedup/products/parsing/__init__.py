"""Parsing of product titles into words, quantities, colours and codes."""
