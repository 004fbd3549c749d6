"""Offers from markup: a reader for each syntax, and one vocabulary over them all."""
