"""The add-on's entry point, which installs the components that the settings ask for."""

import logging

from scrapy.dupefilters import RFPDupeFilter
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from shopsift.crawler.addon.dupefilter import DupeFilter
from shopsift.crawler.settings import OWN_SETTINGS, POLICY_SETTINGS

logger = logging.getLogger(__name__)

# This puts our middlewares next to the engine, so that a project's own spider middlewares see only
# what its spider gave.
_MIDDLEWARE_ORDER = 60


class Addon:
    """Enable it with `ADDONS = {"shopsift.Addon": 100}`. It overrides no setting of the project."""

    def update_settings(self, settings: BaseSettings) -> None:
        # The `shops` spider has defaults of its own at this priority.
        unset = {name: value for name, value in OWN_SETTINGS.items() if name not in settings}
        settings.setdict(unset, priority="addon")
        for name in map(str, settings):
            if name.startswith("SHOPSIFT_") and name not in OWN_SETTINGS:
                logger.warning("shopsift has no setting %s", name)
        if settings.getbool("SHOPSIFT_CANONICAL_KEYS") or settings.getbool("SHOPSIFT_BLOOM_FILTER"):
            dupefilter = settings["DUPEFILTER_CLASS"]
            if load_object(dupefilter) is RFPDupeFilter:
                priority = settings.getpriority("DUPEFILTER_CLASS") or 0
                settings.set("DUPEFILTER_CLASS", DupeFilter, priority)
            else:
                logger.info(
                    "Keeping %s, so canonical keys and the Bloom filter are off", dupefilter
                )
        if settings.getbool("SHOPSIFT_DROP_DUPLICATES") and not settings.getbool(
            "SHOPSIFT_FINGERPRINTS"
        ):
            logger.error("SHOPSIFT_DROP_DUPLICATES needs SHOPSIFT_FINGERPRINTS: no page is dropped")
        uses_policy = any(map(settings.getbool, POLICY_SETTINGS.values()))
        reads_pages = any(map(settings.getbool, ("SHOPSIFT_FINGERPRINTS", "SHOPSIFT_EXTRACT")))
        if uses_policy or reads_pages or settings["SHOPSIFT_STORE"]:
            # The middlewares import the HTML parsers, which a project without them need not load.
            from shopsift.crawler.addon.middlewares import PageMiddleware, SkipMiddleware

            add = settings.setdefault_in_component_priority_dict
            add("SPIDER_MIDDLEWARES", PageMiddleware, _MIDDLEWARE_ORDER)
            if uses_policy:
                add("DOWNLOADER_MIDDLEWARES", SkipMiddleware, _MIDDLEWARE_ORDER)
