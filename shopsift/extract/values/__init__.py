"""Parses the values that shops publish: prices, codes and text."""
