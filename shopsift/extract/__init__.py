"""Extracts offers and links from a page's bytes. `extractor.OfferExtractor` is the way in."""
