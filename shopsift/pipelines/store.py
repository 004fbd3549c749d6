"""The pipeline that saves a page and its offers."""

from scrapy.statscollectors import StatsCollector

from shopsift.dedup.urls.canonical import shop_of
from shopsift.pipelines.item import PageItem
from shopsift.records import Page


class StorePipeline:
    """Leaves in the item only the offers that this crawl had not seen on another page."""

    def __init__(self, stats: StatsCollector) -> None:
        self._stats = stats

    def process_item(self, item: PageItem) -> PageItem:
        if item.journal is None:
            return item
        page = Page(
            url=item.document.url,
            key=item.key,
            title=item.document.title,
            text=item.document.main_text,
            links=[key for key in item.links if shop_of(key) == item.shop],
            md5=item.md5,
            simhash=item.simhash,
            duplicate_of=item.duplicate_of,
        )
        new = item.journal.record(page, item.offers)
        self._stats.inc_value("shopsift/offers/stored", len(new))
        self._stats.inc_value("shopsift/offers/repeated", len(item.offers) - len(new))
        item.offer_ids, item.offers = [each[0] for each in new], [each[1] for each in new]
        return item
