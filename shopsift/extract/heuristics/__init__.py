"""Extraction from the page as a visitor sees it, for pages that lack markup."""
