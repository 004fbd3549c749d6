"""From a page's bytes to its offers and links."""
