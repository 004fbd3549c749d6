"""Readers of price lists, shop exports and feeds, in which each row is an offer."""
