"""The add-on for other people's Scrapy projects."""

import logging

from scrapy.dupefilters import RFPDupeFilter
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from shopsift.crawler.addon.dupefilter import DupeFilter
from shopsift.crawler.settings import GUIDE_SETTINGS, OWN_SETTINGS

logger = logging.getLogger(__name__)

# Beside the engine: a project's middlewares see only what its spider gave.
_MIDDLEWARE_ORDER = 60


class Addon:
    """`ADDONS = {"shopsift.Addon": 100}`. It changes no setting that the project has chosen."""

    def update_settings(self, settings: BaseSettings) -> None:
        settings.setdict(OWN_SETTINGS, priority="addon")
        for name in map(str, settings):
            if name.startswith("SHOPSIFT_") and name not in OWN_SETTINGS:
                logger.warning("shopsift has no setting %s", name)
        if settings.getbool("SHOPSIFT_CANONICAL_KEYS") or settings.getbool("SHOPSIFT_BLOOM_FILTER"):
            theirs = settings["DUPEFILTER_CLASS"]
            if load_object(theirs) is RFPDupeFilter:
                priority = settings.getpriority("DUPEFILTER_CLASS") or 0
                settings.set("DUPEFILTER_CLASS", DupeFilter, priority)
            else:
                logger.info("Keeping %s, so canonical keys and the Bloom filter are off", theirs)
        is_guided = any(map(settings.getbool, GUIDE_SETTINGS.values()))
        reads_pages = any(map(settings.getbool, ("SHOPSIFT_FINGERPRINTS", "SHOPSIFT_EXTRACT")))
        if is_guided or reads_pages or settings["SHOPSIFT_STORE"]:
            # They load the parsers.
            from shopsift.crawler.addon.middlewares import PageMiddleware, SkipMiddleware

            add = settings.setdefault_in_component_priority_dict
            add("SPIDER_MIDDLEWARES", PageMiddleware, _MIDDLEWARE_ORDER)
            if is_guided:
                add("DOWNLOADER_MIDDLEWARES", SkipMiddleware, _MIDDLEWARE_ORDER)
