"""The add-on for other people's Scrapy projects."""

import logging

from scrapy.dupefilters import RFPDupeFilter
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from shopsift.crawler.dupefilter import DupeFilter
from shopsift.crawler.settings import OWN_SETTINGS

logger = logging.getLogger(__name__)

# Beside the engine: a project's middlewares see only what its spider gave.
_MIDDLEWARE_ORDER = 60


class Addon:
    """`ADDONS = {"shopsift.Addon": 100}`. It changes no setting that the project has chosen."""

    def update_settings(self, settings: BaseSettings) -> None:
        settings.setdict(OWN_SETTINGS, priority="addon")
        if settings.getbool("SHOPSIFT_CANONICAL_KEYS") or settings.getbool("SHOPSIFT_BLOOM_FILTER"):
            theirs = settings["DUPEFILTER_CLASS"]
            if load_object(theirs) is RFPDupeFilter:
                priority = settings.getpriority("DUPEFILTER_CLASS") or 0
                settings.set("DUPEFILTER_CLASS", DupeFilter, priority)
            else:
                logger.info("Keeping %s, so canonical keys and the Bloom filter are off", theirs)
        reads_pages = settings.getbool("SHOPSIFT_FINGERPRINTS") or settings["SHOPSIFT_STORE"]
        if reads_pages or settings.getbool("SHOPSIFT_EXTRACT"):
            from shopsift.crawler.middleware import PageMiddleware  # It loads the parsers.

            settings.setdefault_in_component_priority_dict(
                "SPIDER_MIDDLEWARES", PageMiddleware, _MIDDLEWARE_ORDER
            )
