"""The HTTP side of a crawl: robots.txt, politeness, errors, caching and archiving."""
