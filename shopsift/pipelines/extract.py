"""The pipeline that finds a page's offers."""

import logging

from scrapy.statscollectors import StatsCollector

from shopsift.errors import first_line
from shopsift.extract.extractor import OfferExtractor
from shopsift.extract.selectors import ShopRules
from shopsift.pipelines.item import PageItem

logger = logging.getLogger(__name__)


class ExtractPipeline:
    def __init__(self, stats: StatsCollector, rules: dict[str, ShopRules]) -> None:
        self._stats, self._rules = stats, rules

    def process_item(self, item: PageItem) -> PageItem:
        try:
            reading = OfferExtractor(item.document, self._rules)
            item.marked_up_links = reading.markup.links()
            item.offers = reading.offers()
        except Exception as error:
            # Whatever went wrong, the page's links must still be followed.
            logger.debug("Cannot read the offers of %s", item.document.url, exc_info=True)
            item.error = f"unreadable: {first_line(error)}"
            self._stats.inc_value("shopsift/pages/unreadable")
        self._stats.inc_value("shopsift/offers/extracted", len(item.offers))
        return item
