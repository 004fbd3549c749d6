"""Scrapy commands that the project of `scrapy.cfg` replaces."""
