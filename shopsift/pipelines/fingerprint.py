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
        if item.journal:
            item.duplicate_of = item.journal.original_of(item.md5, item.document.url)
        else:
            item.duplicate_of = self._originals.earlier(
                f"{item.shop} {item.md5}", item.document.url
            )
        if item.duplicate_of:
            self._stats.inc_value("shopsift/pages/duplicates")
        return item
