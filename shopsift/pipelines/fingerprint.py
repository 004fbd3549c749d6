"""The pipeline that fingerprints a page, and finds the earlier page that it repeats."""

import logging
from functools import lru_cache, partial

from scrapy.settings import BaseSettings
from scrapy.statscollectors import StatsCollector

from shopsift.dedup.pages.detector import FIGURES, DuplicateDetector
from shopsift.dedup.pages.signatures.methods import Signature, signature_named
from shopsift.errors import PageError
from shopsift.pipelines.item import PageItem
from shopsift.store.journal.kv import JsonTable, connect

logger = logging.getLogger(__name__)

_OPEN_SIFTERS = 128


def signature_of(settings: BaseSettings) -> Signature:
    return signature_named(settings["SHOPSIFT_SIGNATURE"], settings.getint("SHOPSIFT_DISTANCE"))


class FingerprintPipeline:
    def __init__(self, stats: StatsCollector, signature: Signature) -> None:
        self._stats, self._signature = stats, signature
        # For a spider without the store.
        self._database = connect(None)
        self._detector = lru_cache(_OPEN_SIFTERS)(self._new_sifter)

    def process_item(self, item: PageItem) -> PageItem:
        item.fingerprints = item.content.fingerprints(self._signature, None)
        try:
            sample = item.content.sample(self._signature)
        except PageError as error:
            # A user's signature that fails must not cost the page its offers.
            if not self._stats.get_value("shopsift/pages/signature_failed"):
                logger.warning("Failed on %s: %s", item.document.url, error)
            self._stats.inc_value("shopsift/pages/signature_failed")
            return item
        if item.error:
            return item  # Its offers are not known, so neither is whether they repeat any.
        detector = (
            item.journal.detector(self._signature) if item.journal else self._detector(item.shop)
        )
        detection = detector.detect(sample)
        item.fingerprints = detection.marking(item.content.fingerprints(self._signature, sample))
        for name in FIGURES[1:]:
            self._stats.inc_value(f"shopsift/pages/{name}", detection.figures[name])
        if detection.original:
            self._stats.inc_value(f"shopsift/pages/duplicates/{detection.original.reason}")
        return item

    def _new_sifter(self, shop: str) -> DuplicateDetector:
        return DuplicateDetector(self._signature, partial(JsonTable, self._database, owner=shop))
