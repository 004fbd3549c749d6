"""Scrapy's way into the ingest step: responses go in, and items and stats come out.

The page pipeline is not part of `ITEM_PIPELINES`. That way a page never reaches a project's own
pipelines or feeds, and a page is saved in the same transaction that marks its URL as done.
"""
