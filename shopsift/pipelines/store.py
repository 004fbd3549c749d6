"""The pipeline that saves a page and its offers."""

from scrapy.statscollectors import StatsCollector

from shopsift.extract.html.links import page_of
from shopsift.ingest.recorder import record
from shopsift.pipelines.item import PageItem


class StorePipeline:
    def __init__(self, stats: StatsCollector, languages: list[str]) -> None:
        self._stats, self._languages = stats, languages

    def process_item(self, item: PageItem) -> PageItem:
        if item.journal is None:
            return item
        page = page_of(item.document, item.links, item.fingerprints)
        new = record(item.journal, item.offers, page, languages=self._languages)
        self._stats.inc_value("shopsift/offers/stored", len(new))
        self._stats.inc_value("shopsift/offers/repeated", len(item.offers) - len(new))
        item.new_offers = dict(new)
        return item
