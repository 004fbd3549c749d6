"""Duplicate detection for one shop's pages, with the figures by which signatures are compared."""

import time
from collections import Counter
from typing import NamedTuple

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.pages.cascade import ByFingerprint, Cascade
from shopsift.dedup.pages.features import Original, PageFeatures
from shopsift.dedup.pages.signatures.methods import Auto, Signature
from shopsift.records import Fingerprints

FIGURES = ("pages", "duplicates", "products_lost", "bytes_saved", "index_bytes", "cpu_microseconds")


class Detection(NamedTuple):
    """The page that a page repeats, if any, and what the page adds to each of `FIGURES`."""

    original: Original | None
    figures: Counter[str]

    def marking(self, fingerprints: Fingerprints) -> Fingerprints:
        """Return the page's fingerprints with `duplicate_of` and `duplicate_reason` filled in."""
        if self.original is None:
            return fingerprints
        return fingerprints._replace(
            duplicate_of=self.original.url, duplicate_reason=self.original.reason
        )


class DuplicateDetector:
    def __init__(self, signature: Signature, tables: Tables) -> None:
        self._finder: Cascade | ByFingerprint
        if isinstance(signature, Auto):
            self._finder = Cascade(tables, signature.distance)
        else:
            self._finder = ByFingerprint(tables, signature.distance, signature.name)
        # This maps an offer's digest to whether any page that is not a duplicate has shown it.
        self._offers = tables("shown_offers")

    def detect(self, page: PageFeatures) -> Detection:
        """Compare a page with those before it, and remember it for those after it.

        An offer counts in `products_lost` while only duplicates have shown it. So a page's figure
        is negative if it brings such an offer back.
        """
        started, size = time.process_time(), self._finder.size
        original = self._finder.original_of(page)
        seconds = page.seconds + time.process_time() - started
        if original and original.key == page.key:
            original = None  # A page that is fetched twice is not its own duplicate.
        figures = Counter(pages=1, cpu_microseconds=round(seconds * 1e6))
        figures["index_bytes"] = self._finder.size - size
        if original:
            figures.update(duplicates=1, bytes_saved=page.size)
        for offer in page.offers:
            if self._offers.add(offer, not original):
                figures["products_lost"] += bool(original)
            elif not original and not self._offers.get(offer):
                self._offers.set(offer, True)
                figures["products_lost"] -= 1
        return Detection(original, figures)
