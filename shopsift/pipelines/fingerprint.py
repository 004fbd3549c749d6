"""The pipeline that fingerprints a page, and notes whether it repeats another to the byte."""

from scrapy.statscollectors import StatsCollector

from shopsift.dedup.pages.fingerprints import md5, simhash
from shopsift.pipelines.item import PageItem
from shopsift.store.keys import KeyTable, connect


class FingerprintPipeline:
    def __init__(self, stats: StatsCollector) -> None:
        self._stats = stats
        self._originals = KeyTable(connect(None), "originals")

    def process_item(self, item: PageItem) -> PageItem:
        item.md5, item.simhash = md5(item.body), simhash(item.document.text)
        originals = item.journal.originals if item.journal else self._originals
        content, url = f"{item.shop} {item.md5}", item.document.url
        if not originals.put(content, url) and (first := originals.get(content)) != url:
            item.duplicate_of = first
            self._stats.inc_value("shopsift/pages/duplicates")
        return item
