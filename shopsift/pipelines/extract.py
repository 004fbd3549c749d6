"""The pipeline that finds a page's offers."""

import logging

from scrapy.statscollectors import StatsCollector

from shopsift.errors import first_line
from shopsift.extract.offers import Markup
from shopsift.pipelines.item import PageItem

logger = logging.getLogger(__name__)


class ExtractPipeline:
    def __init__(self, stats: StatsCollector) -> None:
        self._stats = stats

    def process_item(self, item: PageItem) -> PageItem:
        try:
            markup = Markup(item.document)
            item.marked_up_links = markup.links()
            item.offers = markup.offers()
        except Exception as error:
            # Whatever the markup did, the page's links must still be followed.
            logger.debug("Cannot read the markup of %s", item.document.url, exc_info=True)
            item.markup_error = f"unreadable markup: {first_line(error)}"
            self._stats.inc_value("shopsift/pages/unreadable")
        self._stats.inc_value("shopsift/offers/extracted", len(item.offers))
        return item
