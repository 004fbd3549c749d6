"""The pipelines in their order."""

from collections.abc import Iterable
from typing import Any

from scrapy.crawler import Crawler

from shopsift.extract.selectors import read_rules
from shopsift.pipelines.extract import ExtractPipeline
from shopsift.pipelines.fingerprint import FingerprintPipeline, signature_of
from shopsift.pipelines.item import PageItem
from shopsift.pipelines.store import StorePipeline
from shopsift.records import Offer, as_json, as_row


class Pipelines:
    def __init__(self, crawler: Crawler, *, extract: bool) -> None:
        settings, self._stats = crawler.settings, crawler.stats
        self.rules = read_rules(settings["SHOPSIFT_RULES_FILE"])
        self._chain: list[ExtractPipeline | FingerprintPipeline | StorePipeline] = []
        if extract:
            self._chain.append(ExtractPipeline(self._stats, self.rules))
        if settings.getbool("SHOPSIFT_FINGERPRINTS"):
            self._chain.append(FingerprintPipeline(self._stats, signature_of(settings)))
        self._chain.append(StorePipeline(self._stats, settings.getlist("SHOPSIFT_LANGUAGES")))

    def process(self, item: PageItem) -> list[dict[str, Any]]:
        """Fill the item in, and return its offers as items for the project's own pipelines."""
        self._stats.inc_value("shopsift/pages")
        for pipeline in self._chain:
            item = pipeline.process_item(item)
        offers: Iterable[tuple[str | None, Offer]] = ((None, offer) for offer in item.offers)
        return [
            {"offer_id": offer_id, "shop": item.shop, **as_json(as_row(offer))}
            for offer_id, offer in (offers if item.new_offers is None else item.new_offers.items())
        ]
