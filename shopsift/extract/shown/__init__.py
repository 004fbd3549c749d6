"""Offers from the page as a visitor sees it, by evidence that holds on any shop."""
